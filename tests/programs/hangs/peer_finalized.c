// The sender has gone on to MPI_Finalize.
// Expect: deadlock 1,3
#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  // @1 MPI_Recv 3 0
  if (rank == 1) MPI_Recv(&x, 1, MPI_INT, 3, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  // @0,2-3 MPI_Finalize
  MPI_Finalize();
  return 0;
}
