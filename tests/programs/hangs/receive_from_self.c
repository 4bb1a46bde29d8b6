// A rank receives from itself before it sends.
// Expect: deadlock 2
#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  // @2 MPI_Recv 2 0
  if (rank == 2) MPI_Recv(&x, 1, MPI_INT, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  // @0-1,3 MPI_Barrier
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
