// For the benchmark of offline runs.
//   work SECONDS, busy SECONDS: computes for that much processor time, and prints the wall time.
//     With busy, it also starts a thread, loads a library and takes a signal 20 times a second.
//   crash FILE: every rank waits three calls deep, and rank 1 crashes once the file exists.
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t ticked;

static void tick(int number) { ticked = number; }

static void* do_nothing(void* argument) { return argument; }

static double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (1e-9 * (double)now.tv_nsec);
}

// Time in the kernel is left out of the count, so that all of it shows in the wall time.
static double compute(double seconds) {
  volatile double sum = 0;
  const double began = seconds_on(CLOCK_MONOTONIC);
  for (double computed = 0; computed < seconds;) {
    const double before = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < 200000; i++) sum += i;
    computed += seconds_on(CLOCK_THREAD_CPUTIME_ID) - before;
    if (!ticked) continue;
    ticked = 0;
    pthread_t thread;
    pthread_create(&thread, NULL, do_nothing, NULL);
    pthread_join(thread, NULL);
    void* library = dlopen("libtriple.so", RTLD_NOW);
    if (library == NULL) abort();
    dlclose(library);
  }
  return seconds_on(CLOCK_MONOTONIC) - began;
}

static void update(int rank, const char* file, double* field) {
  int cell = rank * 7;
  puts("waiting");
  fflush(stdout);
  while (rank != 1 || access(file, F_OK) != 0) usleep(rank == 1 ? 2000 : 500000);
  field[cell] = 1;
}

static void solve(int rank, const char* file) {
  double* field = NULL;
  double weights[8] = {rank, 0.5};
  update(rank, file, weights[1] > 0 ? field : weights);
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(argv[1], "crash") == 0) solve(rank, argv[2]);
  if (strcmp(argv[1], "busy") == 0) {
    const struct itimerval every = {{0, 50000}, {0, 50000}};
    signal(SIGALRM, tick);
    setitimer(ITIMER_REAL, &every, NULL);
  }
  double mine = compute(atof(argv[2]));
  double slowest = 0;
  signal(SIGALRM, SIG_IGN);
  MPI_Reduce(&mine, &slowest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%f\n", slowest);
  MPI_Finalize();
  return 0;
}
