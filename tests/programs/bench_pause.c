// Ranks sleep. Between two SIGUSR1s a rank reads the clock without pause, and then prints the
// longest time for which it did not run.
#include <mpi.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t measuring = 0;

static void toggle(int signal) { measuring = signal != 0 && !measuring; }

static void say(const char* word, double value) {
  printf("%s %.9f;\n", word, value);
  fflush(stdout);
}

static void set_policy(int policy) {
  const struct sched_param first = {.sched_priority = policy == SCHED_FIFO};
  sched_setscheduler(0, policy, &first);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const struct sigaction action = {.sa_handler = toggle};
  sigaction(SIGUSR1, &action, NULL);
  say("asleep", 0);
  for (;;) {
    while (!measuring) sleep(1);
    set_policy(SCHED_FIFO);  // Where allowed, so that waiting for a core does not count.
    say("measuring", 0);
    double longest = 0;
    for (double last = MPI_Wtime(); measuring;) {
      const double now = MPI_Wtime();
      if (now - last > longest) longest = now - last;
      last = now;
    }
    set_policy(SCHED_OTHER);
    say("longest", longest);
  }
}
