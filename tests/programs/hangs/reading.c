// One rank reads from a pipe that nobody writes to.
// Expect: straggler 1, in I/O
#include <unistd.h>

#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  int ends[2];
  if (pipe(ends) != 0) return 1;
  // @1
  if (rank == 1 && read(ends[0], &x, sizeof x) < 0) return 1;
  // @0,2-3 MPI_Allreduce
  MPI_Allreduce(MPI_IN_PLACE, &x, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
