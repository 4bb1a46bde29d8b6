// Hangs for good. Ranks 0 and 1 receive from each other, and the rest wait in a barrier. With an
// argument, every rank does this instead:
//   ring     waits for two receives and a send, none of which has a partner
//   thread   starts a thread that sleeps, and hangs as above
//   smashed  on rank 1, overwrites its stack and sleeps; the others hang as above
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void announce(void) {
  puts("stuck");
  fflush(stdout);
}

static void exchange(int peer) {
  int message = 40 + peer;
  announce();
  MPI_Recv(&message, 1, MPI_INT, peer, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // @receive
}

static void ring(int rank, int size) {
  double numbers[3] = {0};
  MPI_Request requests[3];
  MPI_Status statuses[3];
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Comm_set_name(copy, "halo");
  MPI_Irecv(&numbers[0], 1, MPI_DOUBLE, (rank + size - 1) % size, 3, copy, &requests[0]);
  MPI_Irecv(&numbers[1], 1, MPI_INT, MPI_ANY_SOURCE, 4, MPI_COMM_WORLD, &requests[1]);
  MPI_Issend(&numbers[2], 1, MPI_INT, (rank + 1) % size, 5, MPI_COMM_WORLD, &requests[2]);
  announce();
  MPI_Waitall(3, requests, statuses);
}

static void* doze(void* nothing) {
  while (!nothing) pause();  // @doze
  return nothing;
}

static void smash(void) {
  announce();
  memset(__builtin_frame_address(0), 0x41, 2 * sizeof(void*));
  for (;;) pause();
}

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  pthread_t thread = 0;
  const char* how = argc > 1 ? argv[1] : "";
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (strcmp(how, "ring") == 0) ring(rank, size);
  if (strcmp(how, "thread") == 0) pthread_create(&thread, NULL, doze, NULL);
  if (strcmp(how, "smashed") == 0 && rank == 1) smash();
  if (rank < 2) exchange(1 - rank);  // @exchange
  announce();
  MPI_Barrier(MPI_COMM_WORLD);  // @barrier
  MPI_Finalize();
  return 0;
}
