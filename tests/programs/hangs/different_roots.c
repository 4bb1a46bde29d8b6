// The root of a broadcast thinks that another rank is.
// Expect: mismatch 0, root
#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  int root = rank == 0 ? 1 : 0;
  // @0-3 MPI_Bcast
  MPI_Bcast(&x, 1, MPI_INT, root, MPI_COMM_WORLD);
  printf("%d from %d\n", x, root);
  MPI_Finalize();
  return 0;
}
