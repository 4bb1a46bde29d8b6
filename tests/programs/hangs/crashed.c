// One rank crashes, and the rest wait for it.
// Expect: straggler 1, SIGSEGV
#include <signal.h>

#include "begin.h"

int main(void) {
  const int rank = begin();
  // @1
  if (rank == 1) raise(SIGSEGV);
  // @0,2-3 MPI_Barrier
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
