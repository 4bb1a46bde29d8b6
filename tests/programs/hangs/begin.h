// What the programs of the hang suite share. Each says what `why` must find: the verdict and the
// culprits in its heading, and after `@` the ranks on a line, with their call, peer and tag.
#pragma once

#include <mpi.h>
#include <stdio.h>

#define RANKS 4
#define LARGE (1L << 20)

static inline int begin_with_threads(int level) {
  int rank = 0;
  int provided = 0;
  MPI_Init_thread(NULL, NULL, level, &provided);  // NOLINT(*-use-nullptr): C includes this too.
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  puts("begun");
  fflush(stdout);
  return rank;
}

static inline int begin(void) {
  return begin_with_threads(MPI_THREAD_SINGLE);
}  // NOLINT(*-void-arg)
