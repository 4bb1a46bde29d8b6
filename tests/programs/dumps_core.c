// Leaves a kernel core for each rank, each in a folder of its own under the first argument. A copy
// of the rank does the crashing, because a launcher would kill the other ranks in mid-dump.
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

void call_back(void (*function)(int), int argument);

const char* greeting = "hello";
int tenfold = 0;
static _Thread_local int own = 0;

static void combine(void* in, void* out, int* count, MPI_Datatype* type) {  // NOLINT: MPI's type.
  (void)in, (void)out, (void)count, (void)type;
  abort();  // @aborts
}

static void* worker(void* nowhere) {
  own = 99;
  *(volatile int*)nowhere = own;  // @worker_faults
  return NULL;
}

static void crash(int rank) {
  double share = rank / 2.0;
  double sum = 0;
  volatile int* nowhere = NULL;
  if (rank % 4 == 1) *nowhere = rank;  // @faults
  if (rank % 4 == 2) {
    pthread_t thread = 0;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
  }
  MPI_Op op = MPI_OP_NULL;
  MPI_Op_create(combine, 1, &op);
  MPI_Reduce_local(&share, &sum, 1, MPI_DOUBLE, op);  // @reduces
}

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  tenfold = 10 * rank;
  own = rank;
  // Numbered backwards, so that nothing but the core itself gives the rank.
  char folder[32];
  snprintf(folder, sizeof folder, "n%d", size - 1 - rank);
  struct rlimit limit;
  getrlimit(RLIMIT_CORE, &limit);
  limit.rlim_cur = limit.rlim_max;
  if (chdir(argv[1]) != 0 || mkdir(folder, S_IRWXU) != 0 || chdir(folder) != 0) return 1;
  const pid_t copy = fork();
  if (copy == 0) {
    setrlimit(RLIMIT_CORE, &limit);
    close(STDERR_FILENO);
    call_back(crash, rank);  // @calls_library
  }
  waitpid(copy, NULL, 0);
  MPI_Finalize();
  return 0;
}
