// The receives of a cycle are made by OpenMP's second threads.
// Expect: deadlock 0-1
#include "begin.h"

int omp_get_thread_num(void);

int main(void) {
  const int rank = begin_with_threads(MPI_THREAD_MULTIPLE);
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1 && rank < 2) {
    int x = 0;
    // @0 MPI_Recv 1 2; @1 MPI_Recv 0 2
    MPI_Recv(&x, 1, MPI_INT, 1 - rank, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    printf("%d\n", x);
  }
  // @2-3 MPI_Barrier
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
