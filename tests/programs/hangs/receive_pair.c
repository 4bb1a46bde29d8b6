// Two ranks each receive first, and the rest wait at a barrier.
// Expect: deadlock 0-1
#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  if (rank < 2) {
    // @0 MPI_Recv 1 7; @1 MPI_Recv 0 7
    MPI_Recv(&x, 1, MPI_INT, 1 - rank, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&x, 1, MPI_INT, 1 - rank, 7, MPI_COMM_WORLD);
  }
  // @2-3 MPI_Barrier
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
