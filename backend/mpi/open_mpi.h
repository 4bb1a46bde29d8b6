#pragma once

#include <map>
#include <optional>
#include <vector>

#include "backend/mpi/library.h"
#include "backend/mpi/transfer.h"

namespace lockstep::mpi {

/// Reads Open MPI's own structures in a rank that stands still. Every offset comes from the
/// library's layouts, and those are checked against the sizes that the running library states.
class OpenMpi {
 public:
  struct Request {
    Address address = 0;
    Operation operation;       ///< A collective's own messages have tags below `kAny`.
    bool is_complete = false;  ///< For the caller. A buffered send can still be under way.
    Address waiter = 0;        ///< On the stack of a thread that waits for several, or 0.
  };
  struct Requests {
    std::vector<Request> pending;
    std::uint64_t fingerprint = 0;  ///< Changes whenever a receive or a long send completes.
  };

  /// The error is a clause.
  [[nodiscard]] static Result<OpenMpi> open(const Library& library, const Memory& memory,
                                            Rank size);

  /// Null for anything else, and for one that reaches into another job. Valid as long as this
  /// object.
  [[nodiscard]] const KnownCommunicator* communicator(Address handle);
  [[nodiscard]] Address communicator_from_fortran(int index) const;
  [[nodiscard]] Address request_from_fortran(int index) const;
  [[nodiscard]] std::optional<std::uint64_t> datatype_size(Address handle) const;
  [[nodiscard]] Address datatype_from_fortran(int index) const;

  /// Only the ob1 transport keeps its requests where they can be read.
  [[nodiscard]] Result<Requests> requests();
  /// For a request that is not among those: nothing if it is not under way, a collective, or an
  /// operation with no communicator if it is of some other kind.
  [[nodiscard]] std::optional<Operation> other_request(Address handle);

 private:
  OpenMpi(const Library& library, TypeLayouts& layouts, const Memory& memory, Rank size)
      : library_(&library), layouts_(&layouts), memory_(&memory), size_(size) {}

  /// A member of up to 8 bytes, zero-extended. 0 when it cannot be read.
  [[nodiscard]] std::uint64_t field(Address object, const std::string& type,
                                    std::string_view path) const;
  [[nodiscard]] std::string text_at(Address address) const;
  [[nodiscard]] bool is_of_class(Address object, const std::string& name) const;
  [[nodiscard]] Address table_entry(const std::string& table, int index) const;
  [[nodiscard]] std::optional<std::vector<Rank>> group_members(Address group) const;
  [[nodiscard]] std::optional<KnownCommunicator> read_communicator(Address handle) const;
  [[nodiscard]] bool read_list(const std::string& name, Operation::Kind kind, Requests& into);

  const Library* library_;
  TypeLayouts* layouts_;
  const Memory* memory_;
  Rank size_;
  std::map<Address, std::optional<KnownCommunicator>> communicators_;
};

}  // namespace lockstep::mpi
