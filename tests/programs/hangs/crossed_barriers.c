// Two communicators' barriers are entered in different orders.
// Expect: deadlock 0-3
#include "begin.h"

int main(void) {
  const int rank = begin();
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  // @0-3 MPI_Barrier
  MPI_Barrier(rank == 0 ? copy : MPI_COMM_WORLD);
  MPI_Barrier(rank == 0 ? MPI_COMM_WORLD : copy);
  MPI_Finalize();
  return 0;
}
