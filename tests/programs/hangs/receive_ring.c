// Every rank receives from its left before it sends to its right.
// Expect: deadlock 0-3
#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  // @0 MPI_Recv 3 1; @2 MPI_Recv 1 1
  MPI_Recv(&x, 1, MPI_INT, (rank + size - 1) % size, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Send(&x, 1, MPI_INT, (rank + 1) % size, 1, MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
