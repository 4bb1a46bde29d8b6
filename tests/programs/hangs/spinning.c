// One rank never leaves a loop.
// Expect: straggler 2, computing
#include "begin.h"

int main(void) {
  const int rank = begin();
  volatile int unsolved = rank == 2;
  // @2
  while (unsolved) continue;
  // @0-1,3 MPI_Barrier
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
