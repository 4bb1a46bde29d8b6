// Calls a function over and over until it is told to stop, then checks its own arithmetic.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>

static volatile int going = 1;

static long twice(long n) {
  long doubled = n;  // @in_twice
  return doubled + n;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  long rounds = 0;
  long sum = 0;
  while (going) {
    sum += twice(rounds);  // @loop
    ++rounds;
  }
  struct sigaction trap;
  sigaction(SIGTRAP, NULL, &trap);
  printf("sum %s, SIGTRAP %s\n", sum == rounds * (rounds - 1) ? "right" : "wrong",
         trap.sa_handler == SIG_DFL ? "as it was" : "changed");
  fflush(stdout);
  MPI_Finalize();
  return 0;
}
