// Ends badly in the way that the argument names: in rank 1 while the others wait, or in all.
#include <assert.h>
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int descend(int depth) {
  char padding[256] = {0};
  return depth < 0 ? 0 : descend(depth + 1) + padding[0];
}

static void smash(volatile size_t length) {
  char buffer[8];
  memset(buffer, 'A', length);
}

static void go_wrong(const char* how, int rank) {
  int square = rank * rank;
  const char* label = "<script>document.title='ran'</script>{{headline}}\033[2J\377";
  int* nowhere = NULL;
  MPI_Barrier(MPI_COMM_WORLD);
  if (strcmp(how, "all") == 0) *nowhere = label != NULL;  // @all
  if (rank == 1) {
    if (strcmp(how, "segv") == 0) *nowhere = square;  // @segv
    if (strcmp(how, "exit") == 0) exit(3);            // @exit
    if (strcmp(how, "_exit") == 0) _exit(4);          // @_exit
    if (strcmp(how, "kill") == 0) raise(SIGKILL);     // @kill
    if (strcmp(how, "overflow") == 0) descend(0);
    if (strcmp(how, "smash") == 0) smash(200);
    assert(square == 0);  // @assert
  }
  MPI_Barrier(MPI_COMM_WORLD);  // @wait
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  go_wrong(argv[1], rank);  // @call
  MPI_Finalize();
  return 0;
}
