// A small message with the wrong tag leaves at once, and its sender goes on.
// Expect: deadlock 0-1, tag
#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  if (rank == 0) MPI_Send(&x, 1, MPI_INT, 1, 10, MPI_COMM_WORLD);
  // @1 MPI_Recv 0 11
  if (rank == 1) MPI_Recv(&x, 1, MPI_INT, 0, 11, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  // @0,2-3 MPI_Finalize
  MPI_Finalize();
  return 0;
}
