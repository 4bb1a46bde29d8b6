// Two ranks each send synchronously first.
// Expect: deadlock 2-3
#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  // @2 MPI_Ssend 3 4; @3 MPI_Ssend 2 4
  if (rank >= 2) MPI_Ssend(&x, 1, MPI_INT, 5 - rank, 4, MPI_COMM_WORLD);
  // @0-1 MPI_Finalize
  MPI_Finalize();
  return 0;
}
