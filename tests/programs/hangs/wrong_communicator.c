// A message is sent on a copy of the world and awaited on the world.
// Expect: deadlock 0-1, The communicators differ
#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  // @0 MPI_Ssend 1 2
  if (rank == 0) MPI_Ssend(&x, 1, MPI_INT, 1, 2, copy);
  // @1 MPI_Recv 0 2
  if (rank == 1) MPI_Recv(&x, 1, MPI_INT, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  // @2-3 MPI_Barrier
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
