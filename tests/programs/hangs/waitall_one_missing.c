// Of the messages that rank 0 waits for, only rank 2 never sends its own.
// Expect: deadlock 0,2
#include "begin.h"

int main(void) {
  const int rank = begin();
  int x[3] = {0};
  MPI_Request requests[3];
  MPI_Status statuses[3];
  if (rank == 0) {
    for (int i = 0; i < 3; ++i)
      MPI_Irecv(&x[i], 1, MPI_INT, i + 1, 6, MPI_COMM_WORLD, &requests[i]);
    // @0 MPI_Waitall 2 6
    MPI_Waitall(3, requests, statuses);
  } else if (rank != 2) {
    MPI_Send(x, 1, MPI_INT, 0, 6, MPI_COMM_WORLD);
  }
  // @1-3 MPI_Finalize
  MPI_Finalize();
  return 0;
}
