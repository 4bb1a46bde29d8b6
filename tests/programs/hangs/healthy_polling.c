// Ranks test for a message in a loop, while its sender is slow.
// Expect: unknown or straggler
#include <unistd.h>

#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  int done = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0) sleep(3600);
  for (int i = 1; rank == 0 && i < RANKS; ++i) MPI_Send(&x, 1, MPI_INT, i, 0, MPI_COMM_WORLD);
  if (rank > 0) MPI_Irecv(&x, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
  while (!done) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  MPI_Finalize();
  return 0;
}
