// A token goes round a ring, so three of four ranks always wait for it.
// Expect: progressing
#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  if (rank == 0) MPI_Send(&x, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
  while (x == 0) {
    MPI_Recv(&x, 1, MPI_INT, (rank + 3) % RANKS, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&x, 1, MPI_INT, (rank + 1) % RANKS, 0, MPI_COMM_WORLD);
  }
  MPI_Finalize();
  return 0;
}
