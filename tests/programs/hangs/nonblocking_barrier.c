// One rank never joins a nonblocking barrier.
// Expect: deadlock 0-3
#include "begin.h"

int main(void) {
  const int rank = begin();
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank != 3) {
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    // @0-2 MPI_Wait
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  // @3 MPI_Finalize
  MPI_Finalize();
  return 0;
}
