// Times a round trip of 8 bytes, and a step of wave_c: through the MPI library's own functions, and
// through whatever stands in front of them. The two take turns, since whole runs differ by far
// more.
#include <dlfcn.h>
#include <mpi.h>

#define TURNS 401
#define REPEATS 200

typedef struct {
  __typeof__(&MPI_Send) send;
  __typeof__(&MPI_Recv) receive;
  __typeof__(&MPI_Sendrecv) exchange;
  __typeof__(&MPI_Bcast) broadcast;
} Calls;

static Calls calls;

// NOLINTBEGIN(readability-identifier-naming, bugprone-suspicious-include)
#define MPI_Sendrecv calls.exchange
#define main wave_main
#include "../../examples/wave_c.c"
#undef main
#undef MPI_Sendrecv
// NOLINTEND(readability-identifier-naming, bugprone-suspicious-include)

static int rank_here = 0;
static Stretch string;

static void round_trip(void) {
  double ball = 0;
  if (rank_here == 0) calls.send(&ball, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
  calls.receive(&ball, 1, MPI_DOUBLE, 1 - rank_here, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank_here == 1) calls.send(&ball, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
}

static void wave_step(void) {
  int going = 1;
  exchange_halos(&string);
  advance(&string);
  calls.broadcast(&going, 1, MPI_INT, 0, MPI_COMM_WORLD);
}

static double seconds_for(void (*work)(void), Calls through) {
  calls = through;
  const double start = MPI_Wtime();
  for (int i = 0; i < REPEATS; ++i) work();
  return (MPI_Wtime() - start) / REPEATS;
}

static int ascending(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

// Prints the median time without the recorder, and the median ratio.
static void compare(void (*work)(void), void* library) {
  const Calls wrapped = {MPI_Send, MPI_Recv, MPI_Sendrecv, MPI_Bcast};
  const Calls direct = {dlsym(library, "MPI_Send"), dlsym(library, "MPI_Recv"),
                        dlsym(library, "MPI_Sendrecv"), dlsym(library, "MPI_Bcast")};
  double plain[TURNS];
  double ratios[TURNS];
  for (int turn = 0; turn < TURNS; ++turn) {
    plain[turn] = seconds_for(work, direct);
    ratios[turn] = seconds_for(work, wrapped) / plain[turn];
  }
  qsort(plain, TURNS, sizeof(double), ascending);
  qsort(ratios, TURNS, sizeof(double), ascending);
  if (rank_here == 0) printf("%g %g\n", plain[TURNS / 2], ratios[TURNS / 2]);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_here);
  void* library = dlopen(argv[1], RTLD_LAZY | RTLD_NOLOAD);
  if (library == NULL) return 1;
  pluck(&string, rank_here, 2);
  compare(round_trip, library);
  compare(wave_step, library);
  MPI_Finalize();
  return 0;
}
