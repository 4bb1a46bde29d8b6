// The cycle is in a communicator whose ranks are not the world's.
// Expect: deadlock 1,3
#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
  // @1 MPI_Recv 3 0; @3 MPI_Recv 1 0
  if (rank % 2 == 1) MPI_Recv(&x, 1, MPI_INT, rank / 2, 0, half, MPI_STATUS_IGNORE);
  // @0,2 MPI_Barrier
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
