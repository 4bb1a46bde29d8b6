// Every rank is in one reduction, whose own operation takes long.
// Expect: unknown or straggler
#include <unistd.h>

#include "begin.h"

// NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature.
static void combine(void* in, void* out, int* count, MPI_Datatype* type) {
  if (in != out && *count > 0 && *type == MPI_INT) sleep(3600);
}

int main(void) {
  begin();
  int x = 0;
  MPI_Op operation = MPI_OP_NULL;
  MPI_Op_create(combine, 1, &operation);
  MPI_Allreduce(MPI_IN_PLACE, &x, 1, MPI_INT, operation, MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
