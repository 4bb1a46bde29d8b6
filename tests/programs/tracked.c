// Uses many kinds of call that the recorder wraps or takes apart, and prints what they gave.
#include <mpi.h>
#include <stdio.h>

#define MANY 300

static void many_requests(int rank, int other) {
  static int out[MANY];
  static int in[MANY];
  static MPI_Request requests[2 * MANY];
  static MPI_Status statuses[2 * MANY];
  for (int i = 0; i < MANY; ++i) {
    out[i] = (rank * MANY) + i;
    MPI_Irecv(&in[i], 1, MPI_INT, other, i, MPI_COMM_WORLD, &requests[i]);
  }
  for (int i = MANY; i-- > 0;)
    MPI_Issend(&out[i], 1, MPI_INT, other, i, MPI_COMM_WORLD, &requests[MANY + i]);
  int index = 0;
  for (int i = 0; i < MANY / 2; ++i) MPI_Waitany(2 * MANY, requests, &index, MPI_STATUS_IGNORE);
  MPI_Waitall(2 * MANY, requests, statuses);
  long sum = 0;
  for (int i = 0; i < MANY; ++i) sum += (long)in[i] * i;
  printf("sum %ld\n", sum);
}

static void exchange(int rank, int other) {
  int in[4] = {0};
  int count = 0;
  MPI_Status status;
  MPI_Sendrecv(&rank, 1, MPI_INT, other, 5 + rank, in, 4, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
               MPI_COMM_WORLD, &status);
  MPI_Get_count(&status, MPI_INT, &count);
  printf("%d of %d from %d, tag %d\n", count, in[0], status.MPI_SOURCE, status.MPI_TAG);
  MPI_Sendrecv(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, in, 4, MPI_INT, MPI_PROC_NULL, 0,
               MPI_COMM_WORLD, &status);
  printf("from nobody: %d\n", status.MPI_SOURCE == MPI_PROC_NULL);
}

static void errors(int rank) {
  MPI_Comm own = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? 0 : MPI_UNDEFINED, 0, &own);
  if (own == MPI_COMM_NULL) return;
  MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN);
  int in = 0;
  int kind = 0;
  MPI_Error_class(
      MPI_Sendrecv(&rank, 1, MPI_INT, 9, 0, &in, 1, MPI_INT, 0, 0, own, MPI_STATUS_IGNORE), &kind);
  printf("bad rank: %d\n", kind == MPI_ERR_RANK);
  MPI_Comm_free(&own);
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  many_requests(rank, 1 - rank);
  exchange(rank, 1 - rank);
  errors(rank);
  fflush(stdout);  // @done
  MPI_Finalize();
  return 0;
}
