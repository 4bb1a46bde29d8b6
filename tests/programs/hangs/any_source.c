// A master expects one more result than there are workers.
// Expect: deadlock 0-3
#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  for (int i = 0; rank == 0 && i < RANKS; ++i) {
    // @0 MPI_Recv 1
    MPI_Recv(&x, 1, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  if (rank != 0) MPI_Send(&x, 1, MPI_INT, 0, 1, MPI_COMM_WORLD);
  // @1-3 MPI_Barrier
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
