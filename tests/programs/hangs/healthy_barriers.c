// Nothing but barriers, with no counter on any stack.
// Expect: progressing
#include "begin.h"

int main(void) {
  begin();
  while (MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS) continue;
  MPI_Finalize();
  return 0;
}
