// A cycle is a deadlock even while other ranks carry on.
// Expect: deadlock 0-1
#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  // @0 MPI_Recv 1 0
  if (rank < 2) MPI_Recv(&x, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  while (x == 0)
    MPI_Sendrecv_replace(&x, 1, MPI_INT, 5 - rank, 0, 5 - rank, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
  MPI_Finalize();
  return 0;
}
