// One rank takes a lock twice, and a chain of receives waits for it.
// Expect: straggler 3, on a lock
#include <pthread.h>

#include "begin.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

int main(void) {
  const int rank = begin();
  int x = 0;
  pthread_mutex_lock(&lock);
  // @3
  if (rank == 3) pthread_mutex_lock(&lock);
  // @0 MPI_Recv 1 0; @2 MPI_Recv 3 0
  MPI_Recv(&x, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Finalize();
  return 0;
}
