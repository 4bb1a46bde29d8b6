// Pairs swap long messages with MPI_Send, having posted their receives.
// Expect: progressing
#include "begin.h"

static char out[200 * LARGE];
static char in[200 * LARGE];

int main(void) {
  const int rank = begin();
  while (out[0] == 0) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(in, sizeof in, MPI_BYTE, rank ^ 1, 0, MPI_COMM_WORLD, &request);
    MPI_Send(out, sizeof out, MPI_BYTE, rank ^ 1, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    out[0] = in[0];
  }
  MPI_Finalize();
  return 0;
}
