#pragma once

#include <array>
#include <cstdint>
#include <string_view>

/// The MPI calls whose arguments say whom a rank waits for, and where those arguments are. The
/// recorder wraps these, and the daemon reads them from call sites, in C and Fortran alike.
namespace lockstep::mpi {

enum class Role : std::uint8_t {
  Send,
  Receive,
  Probe,
  Exchange,  ///< A send, and a receive whose source and tag come just before the communicator.
  Collective,
  // These give a request, as their last argument.
  StartSend,
  StartReceive,
  StartCollective,
  PrepareSend,
  PrepareReceive,
  // These give a communicator, as their last argument.
  Create,
  CreateInGroup,  ///< Not every member of the old communicator takes part.
  // `count` is the number of requests, or is missing for one, and `peer` is where they are.
  WaitAll,
  WaitAny,
  Test,
};

// Name, number of arguments, role, and the positions of count, datatype, peer or root, tag and
// communicator, or -1.
// clang-format off
#define LOCKSTEP_MPI_CALLS(X) \
  X(Send, 6, Send, 1, 2, 3, 4, 5) \
  X(Ssend, 6, Send, 1, 2, 3, 4, 5) \
  X(Rsend, 6, Send, 1, 2, 3, 4, 5) \
  X(Bsend, 6, Send, 1, 2, 3, 4, 5) \
  X(Recv, 7, Receive, 1, 2, 3, 4, 5) \
  X(Probe, 4, Probe, -1, -1, 0, 1, 2) \
  X(Mprobe, 5, Probe, -1, -1, 0, 1, 2) \
  X(Sendrecv, 12, Exchange, 1, 2, 3, 4, 10) \
  X(Sendrecv_replace, 9, Exchange, 1, 2, 3, 4, 7) \
  X(Isend, 7, StartSend, 1, 2, 3, 4, 5) \
  X(Issend, 7, StartSend, 1, 2, 3, 4, 5) \
  X(Irsend, 7, StartSend, 1, 2, 3, 4, 5) \
  X(Ibsend, 7, StartSend, 1, 2, 3, 4, 5) \
  X(Irecv, 7, StartReceive, 1, 2, 3, 4, 5) \
  X(Send_init, 7, PrepareSend, 1, 2, 3, 4, 5) \
  X(Ssend_init, 7, PrepareSend, 1, 2, 3, 4, 5) \
  X(Rsend_init, 7, PrepareSend, 1, 2, 3, 4, 5) \
  X(Bsend_init, 7, PrepareSend, 1, 2, 3, 4, 5) \
  X(Recv_init, 7, PrepareReceive, 1, 2, 3, 4, 5) \
  X(Wait, 2, WaitAll, -1, -1, 0, -1, -1) \
  X(Waitall, 3, WaitAll, 0, -1, 1, -1, -1) \
  X(Waitany, 4, WaitAny, 0, -1, 1, -1, -1) \
  X(Waitsome, 5, WaitAny, 0, -1, 1, -1, -1) \
  X(Test, 3, Test, -1, -1, 0, -1, -1) \
  X(Testall, 4, Test, 0, -1, 1, -1, -1) \
  X(Testany, 5, Test, 0, -1, 1, -1, -1) \
  X(Testsome, 5, Test, 0, -1, 1, -1, -1) \
  X(Request_free, 1, Test, -1, -1, 0, -1, -1) \
  X(Barrier, 1, Collective, -1, -1, -1, -1, 0) \
  X(Bcast, 5, Collective, 1, 2, 3, -1, 4) \
  X(Reduce, 7, Collective, 2, 3, 5, -1, 6) \
  X(Allreduce, 6, Collective, 2, 3, -1, -1, 5) \
  X(Scan, 6, Collective, 2, 3, -1, -1, 5) \
  X(Exscan, 6, Collective, 2, 3, -1, -1, 5) \
  X(Gather, 8, Collective, 1, 2, 6, -1, 7) \
  X(Gatherv, 9, Collective, -1, -1, 7, -1, 8) \
  X(Scatter, 8, Collective, 4, 5, 6, -1, 7) \
  X(Scatterv, 9, Collective, -1, -1, 7, -1, 8) \
  X(Allgather, 7, Collective, 4, 5, -1, -1, 6) \
  X(Allgatherv, 8, Collective, -1, -1, -1, -1, 7) \
  X(Alltoall, 7, Collective, 4, 5, -1, -1, 6) \
  X(Alltoallv, 9, Collective, -1, -1, -1, -1, 8) \
  X(Alltoallw, 9, Collective, -1, -1, -1, -1, 8) \
  X(Reduce_scatter, 6, Collective, -1, -1, -1, -1, 5) \
  X(Reduce_scatter_block, 6, Collective, 2, 3, -1, -1, 5) \
  X(Neighbor_allgather, 7, Collective, 4, 5, -1, -1, 6) \
  X(Neighbor_allgatherv, 8, Collective, -1, -1, -1, -1, 7) \
  X(Neighbor_alltoall, 7, Collective, 4, 5, -1, -1, 6) \
  X(Neighbor_alltoallv, 9, Collective, -1, -1, -1, -1, 8) \
  X(Neighbor_alltoallw, 9, Collective, -1, -1, -1, -1, 8) \
  X(Ibarrier, 2, StartCollective, -1, -1, -1, -1, 0) \
  X(Ibcast, 6, StartCollective, 1, 2, 3, -1, 4) \
  X(Ireduce, 8, StartCollective, 2, 3, 5, -1, 6) \
  X(Iallreduce, 7, StartCollective, 2, 3, -1, -1, 5) \
  X(Iscan, 7, StartCollective, 2, 3, -1, -1, 5) \
  X(Iexscan, 7, StartCollective, 2, 3, -1, -1, 5) \
  X(Igather, 9, StartCollective, 1, 2, 6, -1, 7) \
  X(Igatherv, 10, StartCollective, -1, -1, 7, -1, 8) \
  X(Iscatter, 9, StartCollective, 4, 5, 6, -1, 7) \
  X(Iscatterv, 10, StartCollective, -1, -1, 7, -1, 8) \
  X(Iallgather, 8, StartCollective, 4, 5, -1, -1, 6) \
  X(Iallgatherv, 9, StartCollective, -1, -1, -1, -1, 7) \
  X(Ialltoall, 8, StartCollective, 4, 5, -1, -1, 6) \
  X(Ialltoallv, 10, StartCollective, -1, -1, -1, -1, 8) \
  X(Ialltoallw, 10, StartCollective, -1, -1, -1, -1, 8) \
  X(Ireduce_scatter, 7, StartCollective, -1, -1, -1, -1, 5) \
  X(Ireduce_scatter_block, 7, StartCollective, 2, 3, -1, -1, 5) \
  X(Comm_dup, 2, Create, -1, -1, -1, -1, 0) \
  X(Comm_dup_with_info, 3, Create, -1, -1, -1, -1, 0) \
  X(Comm_split, 4, Create, -1, -1, -1, -1, 0) \
  X(Comm_split_type, 5, Create, -1, -1, -1, -1, 0) \
  X(Comm_create, 3, Create, -1, -1, -1, -1, 0) \
  X(Cart_create, 6, Create, -1, -1, -1, -1, 0) \
  X(Cart_sub, 3, Create, -1, -1, -1, -1, 0) \
  X(Graph_create, 6, Create, -1, -1, -1, -1, 0) \
  X(Dist_graph_create, 9, Create, -1, -1, -1, -1, 0) \
  X(Dist_graph_create_adjacent, 10, Create, -1, -1, -1, -1, 0) \
  X(Intercomm_merge, 3, Create, -1, -1, -1, -1, 0) \
  X(Comm_create_group, 4, CreateInGroup, -1, -1, -1, -1, -1) \
  X(Intercomm_create, 6, CreateInGroup, -1, -1, -1, -1, -1)
// clang-format on

struct Signature {
  std::string_view name;  ///< Without `MPI_`.
  int arity = 0;
  Role role = Role::Send;
  int count = -1;
  int datatype = -1;
  int peer = -1;
  int tag = -1;
  int communicator = -1;
};

#define LOCKSTEP_SIGNATURE(name, arity, role, ...) Signature{#name, arity, Role::role, __VA_ARGS__},
inline constexpr std::array kSignatures{LOCKSTEP_MPI_CALLS(LOCKSTEP_SIGNATURE)};
#undef LOCKSTEP_SIGNATURE

/// A call's number is its place in the table.
[[nodiscard]] constexpr std::uint32_t call_number(std::string_view name) {
  std::uint32_t number = 0;
  while (number < kSignatures.size() && kSignatures[number].name != name) ++number;
  return number;
}

/// By the standard's C name. Null for a call that the table lacks.
[[nodiscard]] constexpr const Signature* signature_of(std::string_view name) {
  const auto number = name.starts_with("MPI_") ? call_number(name.substr(4)) : kSignatures.size();
  return number < kSignatures.size() ? &kSignatures[number] : nullptr;
}

/// What the two families of MPI libraries fix in their binary interfaces. MPICH's is also that of
/// Intel MPI, Cray MPICH and MVAPICH.
namespace abi {
inline constexpr const char* kOpenMpiWorld = "ompi_mpi_comm_world";
inline constexpr const char* kOpenMpiNull = "ompi_mpi_comm_null";
inline constexpr const char* kOpenMpiNullRequest = "ompi_request_null";
inline constexpr int kOpenMpiFortranWorld = 0;
inline constexpr int kOpenMpiAnySource = -1;
inline constexpr int kOpenMpiNobody = -2;
inline constexpr std::uint32_t kMpichWorld = 0x44000000;
inline constexpr std::uint32_t kMpichSelf = 0x44000001;
inline constexpr std::uint32_t kMpichNull = 0x04000000;
inline constexpr std::uint32_t kMpichNullRequest = 0x2c000000;
inline constexpr int kMpichAnySource = -2;
inline constexpr int kMpichNobody = -1;
}  // namespace abi

}  // namespace lockstep::mpi
