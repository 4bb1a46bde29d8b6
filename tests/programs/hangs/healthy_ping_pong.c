// Pairs play ping-pong, so every rank is nearly always in MPI_Recv.
// Expect: progressing
#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  if (rank % 2 == 0) MPI_Send(&x, 1, MPI_INT, rank ^ 1, 0, MPI_COMM_WORLD);
  while (x == 0) {
    MPI_Recv(&x, 1, MPI_INT, rank ^ 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&x, 1, MPI_INT, rank ^ 1, 0, MPI_COMM_WORLD);
  }
  MPI_Finalize();
  return 0;
}
