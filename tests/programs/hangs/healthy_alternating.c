// Ranks are often in different collectives, since the root runs ahead.
// Expect: progressing
#include "begin.h"

static double message[LARGE];

int main(void) {
  begin();
  int x = 0;
  while (x == 0) {
    MPI_Bcast(message, LARGE, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &x, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
  MPI_Finalize();
  return 0;
}
