// Prints the seconds for a round trip of 8 bytes: through the MPI library's own functions, and
// through whatever stands in front of them. They take turns, since latency differs far more between
// runs.
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define TURNS 201
#define TRIPS 2000

typedef int (*Send)(const void*, int, MPI_Datatype, int, int, MPI_Comm);
typedef int (*Receive)(void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Status*);

static double time_trips(int rank, Send send, Receive receive) {
  double ball = 0;
  const double start = MPI_Wtime();
  for (int trip = 0; trip < TRIPS; ++trip) {
    if (rank == 0) send(&ball, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    receive(&ball, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) send(&ball, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
  }
  return (MPI_Wtime() - start) / TRIPS;
}

static int ascending(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  void* library = dlopen(argv[1], RTLD_LAZY | RTLD_NOLOAD);
  if (library == NULL) return 1;
  double plain[TURNS];
  double ratios[TURNS];
  for (int turn = 0; turn < TURNS; ++turn) {
    plain[turn] =
        time_trips(rank, (Send)dlsym(library, "MPI_Send"), (Receive)dlsym(library, "MPI_Recv"));
    ratios[turn] = time_trips(rank, MPI_Send, MPI_Recv) / plain[turn];
  }
  qsort(plain, TURNS, sizeof(double), ascending);
  qsort(ratios, TURNS, sizeof(double), ascending);
  if (rank == 0) printf("%g %g\n", plain[TURNS / 2], plain[TURNS / 2] * ratios[TURNS / 2]);
  MPI_Finalize();
  return 0;
}
