// Rank 1 leaves out its part of a ring exchange.
// Expect: deadlock 1-2
#include "begin.h"

int main(void) {
  const int rank = begin();
  int out = 0;
  int in = 0;
  const int to = (rank + 1) % RANKS;
  const int from = (rank + 3) % RANKS;
  // @2 MPI_Sendrecv 1 9
  if (rank != 1)
    MPI_Sendrecv(&out, 1, MPI_INT, to, 9, &in, 1, MPI_INT, from, 9, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
  // @0-1,3 MPI_Finalize
  MPI_Finalize();
  return 0;
}
