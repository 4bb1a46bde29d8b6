// One rank skips the barrier.
// Expect: deadlock 0-3
#include "begin.h"

int main(void) {
  const int rank = begin();
  // @0-1,3 MPI_Barrier
  if (rank != 2) MPI_Barrier(MPI_COMM_WORLD);
  // @2 MPI_Finalize
  MPI_Finalize();
  return 0;
}
