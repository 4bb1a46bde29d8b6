#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backend/cores/core_file.h"
#include "backend/stacks/address_space.h"

namespace lockstep {

/// What the first page of an executable or a library says about it.
struct ElfHead {
  std::vector<Elf64_Phdr> segments;
  Address entry = 0;
  std::string build_id;  ///< Raw bytes. Empty if it has none.

  /// Nothing unless `bytes` begins such a file.
  [[nodiscard]] static std::optional<ElfHead> read(std::string_view bytes);
  /// By build id, and without one by the layout of the segments.
  [[nodiscard]] bool same_build(const ElfHead& other) const;
};

/// The executables and libraries of all the cores. Each is opened once.
class CoreModules {
 public:
  struct File {
    Module* module = nullptr;
    ElfHead head;
  };

  /// Null unless `path` is an executable or a library.
  [[nodiscard]] const File* open(const std::string& path);
  /// Has only a name, for a file that is gone or of another build. A stack ends at its code.
  [[nodiscard]] Module* stand_in(const std::string& path);
  /// The vDSO of the kernel that wrote a core, which need not be ours.
  [[nodiscard]] Module* vdso(const std::string& image);

 private:
  ModuleCache cache_;
  std::map<std::string, File> files_;
  std::map<std::string, std::unique_ptr<Module>> stand_ins_;
  std::map<std::string, std::unique_ptr<Module>> vdsos_;
};

/// A dead process: its core, with the very files that it ran. A file is used only if it is the
/// build that the core names, so that no line or value comes from the wrong code.
class CoreImage {
 public:
  enum class Program : std::uint8_t {
    Given,
    Unchecked,  ///< The given one fits, but the core does not say which build it ran.
    Another,    ///< Not the given one, but found where the core says.
    Missing,
  };

  /// `program` is tried first as the executable, and its folder last for libraries. It may be
  /// empty.
  CoreImage(std::unique_ptr<CoreFile> core, const std::string& program, CoreModules& files);

  [[nodiscard]] const CoreFile& core() const { return *core_; }
  /// In ascending order.
  [[nodiscard]] const std::vector<LoadedModule>& modules() const { return modules_; }
  [[nodiscard]] Program program() const { return program_; }
  /// The file that is used as the executable. If it is `Missing`, the one that the core names.
  [[nodiscard]] const std::string& program_path() const { return program_path_; }
  /// The folders of the user's libraries and of those that have moved, with colons between them.
  [[nodiscard]] std::string library_folders() const;
  [[nodiscard]] static bool is_stand_in(const Module& module);

  /// From the core, or from a module's file where the kernel did not dump what was unchanged.
  [[nodiscard]] bool read(Address address, std::span<std::byte> into) const;

 private:
  struct Backed {
    const proc::Mapping* mapping = nullptr;
    const Module* module = nullptr;
  };

  void add_file(const proc::Mapping& first, const std::string& program, CoreModules& files);
  void add_vdso(CoreModules& files);
  [[nodiscard]] std::vector<const proc::Mapping*> mappings_of(const proc::Mapping& first,
                                                              const ElfHead& head,
                                                              unsigned flags) const;
  [[nodiscard]] bool fits_as_program(const proc::Mapping& first, const ElfHead& head) const;

  std::unique_ptr<CoreFile> core_;
  std::vector<LoadedModule> modules_;
  std::vector<Backed> backed_;
  const proc::Mapping* program_start_ = nullptr;
  Program program_ = Program::Missing;
  std::string program_path_;
};

}  // namespace lockstep
