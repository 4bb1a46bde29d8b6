// Two ranks receive from each other, but a second thread of one will send.
// Expect: straggler 0
#include <unistd.h>

#include "begin.h"

int omp_get_thread_num(void);

int main(void) {
  const int rank = begin_with_threads(MPI_THREAD_MULTIPLE);
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 0 && rank < 2) {
    int x = 0;
    // @1 MPI_Recv 0 0
    MPI_Recv(&x, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(&x, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
  } else if (rank == 0) {
    sleep(3600);
    MPI_Send(&rank, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
  }
  MPI_Finalize();
  return 0;
}
