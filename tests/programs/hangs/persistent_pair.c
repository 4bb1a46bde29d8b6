// Two ranks each wait for a persistent receive.
// Expect: deadlock 0-1
#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank < 2) {
    MPI_Recv_init(&x, 1, MPI_INT, 1 - rank, 8, MPI_COMM_WORLD, &request);
    MPI_Start(&request);
    // @0 MPI_Wait 1 8
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  // @2-3 MPI_Finalize
  MPI_Finalize();
  return 0;
}
