// Rank 1 throws an exception that nothing catches.
#include <mpi.h>

#include <stdexcept>
#include <vector>

namespace {

void check(int rank) {
  const std::vector<int> cells{rank, 2, 3};
  if (cells.front() == 1) throw std::runtime_error("negative density");  // @throw
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(*-exception-escape)
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  check(rank);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
