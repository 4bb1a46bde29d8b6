// Two ranks each wait for a receive before they send.
// Expect: deadlock 0-1
#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank < 2) {
    MPI_Irecv(&x, 1, MPI_INT, 1 - rank, 5, MPI_COMM_WORLD, &request);
    // @0 MPI_Wait 1 5; @1 MPI_Wait 0 5
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  // @2-3 MPI_Barrier
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
