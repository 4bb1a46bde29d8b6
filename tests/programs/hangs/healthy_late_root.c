// Those who have given to a reduction go on to a barrier, while one is slow.
// Expect: straggler 3, sleeping
#include <unistd.h>

#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  int sum = 0;
  // @3
  if (rank == 3) sleep(3600);
  // @0 MPI_Reduce
  MPI_Reduce(&x, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
