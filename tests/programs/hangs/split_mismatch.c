// Collectives differ within one half of the job.
// Expect: mismatch 3
#include "begin.h"

int main(void) {
  const int rank = begin();
  int x = 0;
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &half);
  // @3 MPI_Bcast
  if (rank == 3) MPI_Bcast(&x, 1, MPI_INT, 0, half);
  // @2 MPI_Allreduce
  if (rank == 2) MPI_Allreduce(MPI_IN_PLACE, &x, 1, MPI_INT, MPI_SUM, half);
  // @0-1 MPI_Finalize
  MPI_Finalize();
  return 0;
}
