// Two ranks each probe for a message first.
// Expect: deadlock 0-1
#include "begin.h"

int main(void) {
  const int rank = begin();
  MPI_Status status;
  // @0 MPI_Probe 1 3
  if (rank < 2) MPI_Probe(1 - rank, 3, MPI_COMM_WORLD, &status);
  // @2-3 MPI_Barrier
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
