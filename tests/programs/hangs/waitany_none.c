// Neither of the two ranks that could end the wait ever sends.
// Expect: deadlock 0-2
#include "begin.h"

int main(void) {
  const int rank = begin();
  int x[2] = {0};
  MPI_Request requests[2];
  if (rank == 0) {
    int index = 0;
    for (int i = 0; i < 2; ++i)
      MPI_Irecv(&x[i], 1, MPI_INT, i + 1, 0, MPI_COMM_WORLD, &requests[i]);
    // @0 MPI_Waitany
    MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
  }
  // @1-3 MPI_Finalize
  MPI_Finalize();
  return 0;
}
