// All but one of the ranks that could send to the master wait for it.
// Expect: straggler 3
#include <unistd.h>

#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  // @3
  if (rank == 3) sleep(3600);
  if (rank == 3) MPI_Send(&x, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
  // @0 MPI_Recv 0; @1-2 MPI_Recv 0 0
  if (rank < 3)
    MPI_Recv(&x, 1, MPI_INT, rank == 0 ? MPI_ANY_SOURCE : 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int i = 1; rank == 0 && i < 3; ++i) MPI_Send(&x, 1, MPI_INT, i, 0, MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
