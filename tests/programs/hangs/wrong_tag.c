// A large message is sent with one tag and awaited with another.
// Expect: deadlock 0-1, The tags differ
#include "begin.h"

static double message[LARGE];

int main(void) {
  const int rank = begin();
  // @0 MPI_Send 1 10
  if (rank == 0) MPI_Send(message, LARGE, MPI_DOUBLE, 1, 10, MPI_COMM_WORLD);
  // @1 MPI_Recv 0 11
  if (rank == 1) MPI_Recv(message, LARGE, MPI_DOUBLE, 0, 11, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  // @2-3 MPI_Barrier
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
