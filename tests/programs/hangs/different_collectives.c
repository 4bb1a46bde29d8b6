// One rank waits for a broadcast while the rest are at a barrier.
// Expect: mismatch 3
#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  // @3 MPI_Bcast
  if (rank == 3) MPI_Bcast(&x, 1, MPI_INT, 0, MPI_COMM_WORLD);
  // @0-2 MPI_Barrier
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
