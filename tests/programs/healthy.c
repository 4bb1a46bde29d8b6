// Does what the first argument names, all of which could be taken for a failure and is none.
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE_BYTES 4096
static char* page;
static volatile sig_atomic_t faults;
static volatile sig_atomic_t ending;

static void unprotect(int number) {
  faults += number == SIGSEGV;
  mprotect(page, PAGE_BYTES, PROT_READ | PROT_WRITE);  // NOLINT(*-signal-handler,cert-*)
}

static void end(int number) { ending = number; }

// As a garbage collector does, to learn which pages are written to.
static int collect(void) {
  page = mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  signal(SIGSEGV, unprotect);
  for (int round = 0; round < 50; round++) {
    page[round] = 1;
    mprotect(page, PAGE_BYTES, PROT_NONE);
  }
  return faults;
}

static int child_status(void) {
  int status = 0;
  if (fork() == 0) exit(7);
  wait(&status);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static long count(int rank, long steps) {
  long total = 0;
  for (long step = 1; step <= steps; step++) {
    total += step * rank;  // @step
  }
  return total;  // @counted
}

static void* count_in_thread(void* unused) {
  count(1, 50);
  return unused;
}

static void count_in_threads(void) {
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, count_in_thread, NULL);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
}

int main(int argc, char** argv) {
  int rank = 0;  // @first
  long result = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const char* what = argv[1];
  if (strcmp(what, "collect") == 0) result = collect();
  if (strcmp(what, "threads") == 0) count_in_threads();
  if (strcmp(what, "fork") == 0) result = child_status();
  if (strcmp(what, "count") == 0) result = count(rank, atol(argv[2]));  // @count_call
  if (strcmp(what, "straggle") == 0 && rank == 1) {
    while (access(argv[2], F_OK) != 0) result = count(0, 10000000);  // Until the file exists.
  }
  if (strcmp(what, "checkpoint") == 0) {
    signal(SIGTERM, end);
    puts("working");
    fflush(stdout);
    while (!ending) usleep(2000);
    result = ending;
  }
  MPI_Barrier(MPI_COMM_WORLD);  // @barrier
  printf("result %ld\n", result);
  MPI_Finalize();
  return 0;
}
