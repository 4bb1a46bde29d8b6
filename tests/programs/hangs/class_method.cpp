// The cycle is inside a C++ class.
// Expect: deadlock 0-1
#include <vector>

#include "begin.h"

namespace {

class Neighbour {
 public:
  explicit Neighbour(int rank) : rank_(rank) {}

  [[nodiscard]] std::vector<double> fetch() const {
    std::vector<double> halo(8);
    // @0 MPI_Recv 1 12; @1 MPI_Recv 0 12
    MPI_Recv(halo.data(), 8, MPI_DOUBLE, rank_, 12, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return halo;
  }

 private:
  int rank_;
};

}  // namespace

int main() {
  const int rank = begin();
  const Neighbour neighbour(rank ^ 1);
  if (rank < 2) printf("%zu\n", neighbour.fetch().size());
  // @2-3 MPI_Barrier
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
