// Rank 0 has had rank 1's message, and still waits for a slow rank's.
// Expect: straggler 2
#include <unistd.h>

#include "begin.h"

int main(void) {
  const int rank = begin();
  int x[2] = {0};
  MPI_Request requests[2];
  MPI_Status statuses[2];
  if (rank == 0) {
    for (int i = 0; i < 2; ++i)
      MPI_Irecv(&x[i], 1, MPI_INT, i + 1, 0, MPI_COMM_WORLD, &requests[i]);
    // @0 MPI_Waitall 2 0
    MPI_Waitall(2, requests, statuses);
    MPI_Send(x, 1, MPI_INT, 1, 1, MPI_COMM_WORLD);
  }
  // @2
  if (rank == 2) sleep(3600);
  if (rank == 1 || rank == 2) MPI_Send(x, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
  // @1 MPI_Recv 0 1
  if (rank == 1) MPI_Recv(x, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Finalize();
  return 0;
}
