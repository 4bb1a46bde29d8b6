// Names a message-queue library, as an MPI would, and sleeps. The arguments are its path and, if it
// is to fail, how. See tests/padb/queue_library.cpp.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

// NOLINTBEGIN(readability-identifier-naming): the library is asked for these by name.
char MPIR_dll_name[4096];

struct fake_queue {
  char fault;
  int source;
  int tag;
} fake_queue = {0, 0, 9};
// NOLINTEND(readability-identifier-naming)

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  snprintf(MPIR_dll_name, sizeof MPIR_dll_name, "%s", argv[1]);
  if (argc > 2) fake_queue.fault = argv[2][0];
  puts("stuck");
  fflush(stdout);
  for (;;) pause();
}
