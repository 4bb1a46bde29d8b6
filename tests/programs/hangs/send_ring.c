// Every rank sends a large message before it receives.
// Expect: deadlock 0-3, before it receives
#include "begin.h"

static double message[LARGE];

int main(void) {
  const int rank = begin();
  // @0 MPI_Send 1 3; @3 MPI_Send 0 3
  MPI_Send(message, LARGE, MPI_DOUBLE, (rank + 1) % RANKS, 3, MPI_COMM_WORLD);
  MPI_Recv(message, LARGE, MPI_DOUBLE, MPI_ANY_SOURCE, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Finalize();
  return 0;
}
