#include "backend/mpi/open_mpi.h"

#include <algorithm>
#include <cstring>

#include "backend/preload/mpi_calls.h"

namespace lockstep::mpi {
namespace {

using Member = TypeLayouts::Member;

constexpr std::size_t kMostRequests = std::size_t{1} << 20;
constexpr std::size_t kLongestName = 64;
// What `req_complete` holds when it does not point to a waiter.
constexpr Address kCompleted = 1;

const std::string kRequest = "mca_pml_base_request_t";
const std::string kAnyRequest = "ompi_request_t";
const std::string kCommunicator = "ompi_communicator_t";
const std::string kFreeList = "opal_free_list_t";

std::uint64_t field_in(std::span<const std::byte> object, const Member& member) {
  std::uint64_t value = 0;
  if (member.offset + member.size <= object.size())
    std::memcpy(&value, &object[member.offset], std::min(member.size, sizeof value));
  return value;
}

Address align(Address value, Address to) { return to > 0 ? (value + to - 1) / to * to : value; }

}  // namespace

Result<OpenMpi> OpenMpi::open(const Library& library, const Memory& memory, Rank size) {
  const auto layouts = library.layouts();
  if (!layouts) return fail(layouts.error());
  OpenMpi reader(library, **layouts, memory, size);
  for (const char* type : {"ompi_communicator_t", "ompi_group_t", "mca_pml_base_send_request_t",
                           "mca_pml_base_recv_request_t"}) {
    const Address description = library.variable(std::string(type) + "_class");
    if (reader.field(description, "opal_class_t", "cls_sizeof") != (*layouts)->size_of(type))
      return fail("the headers that are installed do not belong to it");
  }
  return reader;
}

std::uint64_t OpenMpi::field(Address object, const std::string& type, std::string_view path) const {
  const auto member = layouts_->member(type, path);
  std::uint64_t value = 0;
  const auto bytes = std::as_writable_bytes(std::span(&value, 1));
  if (!member || member->size > sizeof value ||
      !memory_->read(object + member->offset, bytes.first(member->size))) {
    return 0;
  }
  return value;
}

std::string OpenMpi::text_at(Address address) const {
  const auto text = memory_->read<std::array<char, kLongestName>>(address);
  return text ? std::string(text->begin(), std::ranges::find(*text, '\0')) : "";
}

bool OpenMpi::is_of_class(Address object, const std::string& name) const {
  return field(object, "opal_object_t", "obj_class") == library_->variable(name + "_class");
}

Address OpenMpi::table_entry(const std::string& table, int index) const {
  const Address array = library_->variable(table);
  if (index < 0 || std::cmp_greater_equal(index, field(array, "opal_pointer_array_t", "size")))
    return 0;
  return memory_
      ->read<Address>(field(array, "opal_pointer_array_t", "addr") + (index * sizeof(Address)))
      .value_or(0);
}

Address OpenMpi::communicator_from_fortran(int index) const {
  return table_entry("ompi_comm_f_to_c_table", index);
}

Address OpenMpi::request_from_fortran(int index) const {
  return table_entry("ompi_request_f_to_c_table", index);
}

Address OpenMpi::datatype_from_fortran(int index) const {
  return table_entry("ompi_datatype_f_to_c_table", index);
}

std::optional<std::uint64_t> OpenMpi::datatype_size(Address handle) const {
  // The predefined ones have the class of their first member.
  const std::string name =
      text_at(field(field(handle, "opal_object_t", "obj_class"), "opal_class_t", "cls_name"));
  if (name != "ompi_datatype_t" && name != "opal_datatype_t") return std::nullopt;
  return field(handle, "opal_datatype_t", "size");
}

std::optional<std::vector<Rank>> OpenMpi::group_members(Address group) const {
  const auto count = field(group, "ompi_group_t", "grp_proc_count");
  const auto name = layouts_->member("ompi_proc_t", "super.proc_name");
  if (count == 0 || count > size_ || !name) return std::nullopt;
  std::vector<Address> processes(count);
  if (!memory_->read(field(group, "ompi_group_t", "grp_proc_pointers"),
                     std::as_writable_bytes(std::span(processes)))) {
    return std::nullopt;
  }
  // A name is a job and a world rank. A process that was never talked to has no structure: its
  // pointer is its name, with the job's halves squeezed to make room for a low bit of 1.
  using Name = std::array<std::uint32_t, 2>;
  const auto name_of = [&](Address process) {
    const auto job = static_cast<std::uint32_t>((process & 0xffff0000) | ((process & 0xffff) >> 1));
    if ((process & 1) != 0) return Name{job, static_cast<std::uint32_t>(process >> 32)};
    return memory_->read<Name>(process + name->offset).value_or(Name{0, size_});
  };
  const Address world_group =
      field(library_->variable(abi::kOpenMpiWorld), kCommunicator, "c_local_group");
  const auto own_job =
      name_of(memory_->read<Address>(field(world_group, "ompi_group_t", "grp_proc_pointers"))
                  .value_or(0))[0];
  std::vector<Rank> members;
  for (const Address process : processes) {
    const auto [job, rank] = name_of(process);
    if (job != own_job || rank >= size_) return std::nullopt;
    members.push_back(rank);
  }
  return members;
}

std::optional<KnownCommunicator> OpenMpi::read_communicator(Address handle) const {
  if (handle == library_->variable(abi::kOpenMpiWorld)) return KnownCommunicator::world(size_);
  if (!is_of_class(handle, kCommunicator)) return std::nullopt;
  const Address own_group = field(handle, kCommunicator, "c_local_group");
  const Address peer_group = field(handle, kCommunicator, "c_remote_group");
  const auto own_side = group_members(own_group);
  const auto peers = peer_group != own_group ? group_members(peer_group) : own_side;
  const auto name = layouts_->member(kCommunicator, "c_name");
  const auto context = layouts_->member(kCommunicator, "c_contextid");
  if (!own_side || !peers || !name || !context) return std::nullopt;

  KnownCommunicator known{.peers = *peers, .is_inter = peer_group != own_group};
  for (const Rank rank : *own_side) known.communicator.members.add(rank);
  for (const Rank rank : *peers) known.communicator.members.add(rank);
  // Open MPI 5 has a wider context, and keeps the name apart.
  std::vector<std::uint32_t> words(context->size / sizeof(std::uint32_t));
  if (!memory_->read(handle + context->offset, std::as_writable_bytes(std::span(words))))
    return std::nullopt;
  for (const auto word : words) known.communicator.id = (known.communicator.id * 1000003) + word;
  known.communicator.name =
      text_at(name->size == sizeof(Address) ? field(handle, kCommunicator, "c_name")
                                            : handle + name->offset);
  // The default, such as `MPI COMMUNICATOR 3 SPLIT FROM 0`, is no name that the user gave.
  if (known.communicator.name.starts_with("MPI COMM")) known.communicator.name.clear();
  return known;
}

const KnownCommunicator* OpenMpi::communicator(Address handle) {
  auto [entry, is_new] = communicators_.try_emplace(handle);
  auto& known = entry->second;
  if (is_new) known = read_communicator(handle);
  return known ? &*known : nullptr;
}

bool OpenMpi::read_list(const std::string& name, Operation::Kind kind, Requests& into) {
  const Address list = library_->variable(name);
  const Address item_class = field(list, kFreeList, "fl_frag_class");
  const auto blocks = layouts_->member(kFreeList, "fl_allocations.opal_list_sentinel");
  const auto block_header = layouts_->size_of("opal_free_list_item_t");
  const auto active = layouts_->constant("OMPI_REQUEST_ACTIVE");
  if (!blocks || !block_header || !active ||
      !text_at(field(item_class, "opal_class_t", "cls_name")).starts_with("mca_pml_ob1_")) {
    return false;
  }
  const auto member = [this](const std::string& type, std::string_view path) {
    return layouts_->member(type, path).value_or(Member{});
  };
  const Member own_class = member("opal_object_t", "obj_class");
  const Member state = member(kAnyRequest, "req_state");
  const Member complete = member(kAnyRequest, "req_complete");
  const Member sent = member(kRequest, "req_pml_complete");
  const Member sequence = member(kRequest, "req_sequence");
  const Member comm = member(kRequest, "req_comm");
  const Member peer = member(kRequest, "req_peer");
  const Member tag = member(kRequest, "req_tag");
  const Member count = member(kRequest, "req_count");
  const Member datatype = member(kRequest, "req_datatype");

  // Items are allocated in blocks. All but the first have the same number.
  std::vector<Address> starts;
  const Address end = list + blocks->offset;
  for (Address block = field(end, "opal_list_item_t", "opal_list_next"); block != end;
       block = field(block, "opal_list_item_t", "opal_list_next")) {
    if (block == 0 || starts.size() > kMostRequests) return false;
    starts.push_back(block);
  }
  const Address alignment = field(list, kFreeList, "fl_frag_alignment");
  const Address stride = align(field(list, kFreeList, "fl_frag_size"), alignment);
  const std::uint64_t per_block = field(list, kFreeList, "fl_num_per_alloc");
  std::uint64_t left = field(list, kFreeList, "fl_num_allocated");
  if (left > kMostRequests) return false;
  std::vector<std::byte> items;
  for (; !starts.empty(); starts.pop_back()) {
    const std::uint64_t number = starts.size() == 1 ? left : std::min(left, per_block);
    const Address first = align(starts.back() + *block_header, alignment);
    left -= number;
    items.resize(number * stride);
    if (!memory_->read(first, items)) return false;
    for (std::size_t at = 0; at < items.size(); at += stride) {
      const auto item = std::span(items).subspan(at, stride);
      if (field_in(item, own_class) != item_class) return false;
      // A request that has been freed keeps these until it is used again.
      for (const Member& changing : {sequence, comm, peer, tag, state})
        into.fingerprint = (into.fingerprint * 1000003) + field_in(item, changing);
      const Address waiter = field_in(item, complete);
      if (std::cmp_not_equal(field_in(item, state), *active) ||
          (waiter == kCompleted &&
           (kind == Operation::Kind::Receive || field_in(item, sent) != 0))) {
        continue;
      }
      const auto size = datatype_size(field_in(item, datatype));
      const Transfer transfer{kind, communicator(field_in(item, comm)),
                              static_cast<int>(field_in(item, peer)),
                              static_cast<int>(field_in(item, tag)),
                              size ? std::optional(*size * field_in(item, count)) : std::nullopt};
      into.pending.push_back({first + at, transfer.operation(), waiter == kCompleted,
                              waiter != kCompleted ? waiter : 0});
    }
  }
  return true;
}

Result<OpenMpi::Requests> OpenMpi::requests() {
  Requests found;
  if (read_list("mca_pml_base_recv_requests", Operation::Kind::Receive, found) &&
      read_list("mca_pml_base_send_requests", Operation::Kind::Send, found)) {
    return found;
  }
  return fail("only its ob1 transport shows them");
}

std::optional<Operation> OpenMpi::other_request(Address handle) {
  const auto is = [&](const char* path, const char* value) {
    return layouts_->constant(value) == static_cast<std::int64_t>(field(handle, kAnyRequest, path));
  };
  if (field(handle, kAnyRequest, "req_complete") == kCompleted ||
      is("req_state", "OMPI_REQUEST_INACTIVE") || is("req_type", "OMPI_REQUEST_NULL")) {
    return std::nullopt;
  }
  Transfer transfer{Operation::Kind::Collective};
  if (is("req_type", "OMPI_REQUEST_COLL"))
    transfer.communicator = communicator(field(handle, kAnyRequest, "req_mpi_object.comm"));
  return transfer.operation();
}

}  // namespace lockstep::mpi
