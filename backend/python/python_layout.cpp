#include "backend/python/python_layout.h"

#include <fmt/format.h>
#include <unistd.h>
#include <array>
#include <filesystem>
#include <map>

#include "backend/layouts/compiled_layouts.h"
#include "common/base/text.h"

namespace lockstep::python {
namespace {

constexpr int kOldestMinor = 9;
constexpr int kFirstWithOffsets = 13;
constexpr int kNewestMinor = 14;

int minor_of(std::uint32_t version) { return static_cast<int>((version >> 16) & 0xff); }

/// Before 3.11 only the file's name tells, as in `libpython3.9.so.1.0`. 0 when it does not.
std::uint32_t version_of(Module& interpreter, const Memory& memory, Address bias) {
  if (const auto symbol = interpreter.symbol("Py_Version"))
    return memory.read<std::uint32_t>(bias + *symbol).value_or(0);
  const auto parts = split(interpreter.name(), '.');
  const auto minor = parse_integer<std::uint8_t>(parts.size() > 1 ? parts[1] : "");
  return minor ? (3U << 24) | (std::uint32_t{*minor} << 16) : 0;
}

Result<Layout> layout_from_types(TypeLayouts& types, int minor) {
  bool complete = true;
  const auto offset = [&](const char* type, const char* path) {
    const auto member = types.member(type, path);
    complete = complete && member.has_value();
    return member ? member->offset : 0;
  };
  Layout layout{.minor = minor,
                .first_interpreter = offset("pyruntimestate", "interpreters.head"),
                .next_interpreter = offset("_is", "next"),
                .first_thread = offset("_is", minor <= 10 ? "tstate_head" : "threads.head"),
                .next_thread = offset("_ts", "next"),
                .thread_frame = offset("_ts", minor <= 10 ? "frame" : "cframe"),
                .code_name = offset("PyCodeObject", "co_name"),
                .code_file = offset("PyCodeObject", "co_filename"),
                .code_first_line = offset("PyCodeObject", "co_firstlineno"),
                .code_lines = offset("PyCodeObject", minor <= 9 ? "co_lnotab" : "co_linetable"),
                .object_type = offset("_object", "ob_type"),
                .type_name = offset("_typeobject", "tp_name"),
                .bytes_size = offset("PyBytesObject", "ob_base.ob_size"),
                .bytes_data = offset("PyBytesObject", "ob_sval"),
                .string_length = offset("PyASCIIObject", "length"),
                .string_state = offset("PyASCIIObject", "state"),
                .ascii_data = types.size_of("PyASCIIObject").value_or(0),
                .wide_data = types.size_of("PyCompactUnicodeObject").value_or(0)};
  if (minor <= 10) {
    layout.main_thread = offset("pyruntimestate", "main_thread");
    layout.thread_id = offset("_ts", "thread_id");
    layout.frame_previous = offset("_frame", "f_back");
    layout.frame_code = offset("_frame", "f_code");
    layout.frame_position = offset("_frame", "f_lasti");
  } else {
    layout.c_frame_frame = offset("_PyCFrame", "current_frame");
    layout.c_frame_previous = offset("_PyCFrame", "previous");
    layout.frame_previous = offset("_PyInterpreterFrame", "previous");
    layout.frame_code = offset("_PyInterpreterFrame", "f_code");
    layout.frame_position = offset("_PyInterpreterFrame", "prev_instr");
    layout.code_instructions = offset("PyCodeObject", "co_code_adaptive");
  }
  if (!complete || layout.wide_data == 0) return fail("its types are not the expected ones");
  return layout;
}

/// `_Py_DebugOffsets` is a row of words, in groups that each begin with a structure's size. Their
/// order is fixed for each minor version.
Result<Layout> published_layout(const Memory& memory, Address runtime, int minor) {
  constexpr std::uint64_t kCookie = 0x7970677562656478;  // "xdebugpy"
  constexpr std::size_t kUtf8Members = 16;  // Between an ASCII string's data and any other's.
  const auto words = memory.read<std::array<std::uint64_t, 96>>(runtime);
  if (!words || words->front() != kCookie) return fail("it does not publish its offsets");
  std::size_t next = 3;  // After the cookie, the version and whether it is free-threaded.
  const auto group = [&](std::size_t in_13, std::size_t in_14) {
    return std::span(*words).subspan(std::exchange(next, next + (minor == 13 ? in_13 : in_14)));
  };
  const auto state = group(3, 3);
  const auto interpreter = group(13, 16);
  const auto thread = group(9, 9);
  const auto frame = group(6, 8);
  const auto code = group(10, 11);
  const auto object = group(2, 2);
  const auto type = group(4, 4);
  group(14, 18);  // Containers and numbers.
  const auto bytes = group(3, 3);
  const auto string = group(4, 4);
  return Layout{.minor = minor,
                .first_interpreter = state[2],
                .next_interpreter = interpreter[2],
                .first_thread = interpreter[3],
                .next_thread = thread[2],
                .thread_frame = thread[4],
                .frame_previous = frame[1],
                .frame_code = frame[2],
                .frame_position = frame[3],
                .code_name = code[2],
                .code_file = code[1],
                .code_first_line = code[5],
                .code_lines = code[4],
                .code_instructions = code[9],
                .object_type = object[1],
                .type_name = type[1],
                .bytes_size = bytes[1],
                .bytes_data = bytes[2],
                .string_length = string[2],
                .string_state = string[1],
                .ascii_data = string[3],
                .wide_data = string[3] + kUtf8Members};
}

Result<Layout> find_layout(Module& interpreter, const Memory& memory, Address runtime) {
  const Address bias = runtime - interpreter.symbol("_PyRuntime").value_or(0);
  const std::uint32_t version = version_of(interpreter, memory, bias);
  const int minor = minor_of(version);
  if (minor < kOldestMinor || minor > kNewestMinor)
    return fail(fmt::format("only 3.{} to 3.{} can be read", kOldestMinor, kNewestMinor));
  if (interpreter.symbol("_Py_DecRefShared")) return fail("this build is free-threaded");
  if (minor >= kFirstWithOffsets) return published_layout(memory, runtime, minor);
  if (const auto types = TypeLayouts::open(interpreter.debug_file_path())) {
    if (auto layout = layout_from_types(*types, minor)) return layout;
  }
  auto layout = layout_from_headers(interpreter, version);
  const auto known = known_layout(version);
  return !layout && known ? *known : layout;
}

}  // namespace

Result<Layout> layout_from_headers(const Module& interpreter, std::uint32_t version) {
  const int minor = minor_of(version);
  const std::string source = fmt::format(
      "#define Py_BUILD_CORE 1\n"
      "#include <Python.h>\n"
      "#include <frameobject.h>\n"
      "#include <internal/pycore_runtime.h>\n"
      "#include <internal/pycore_interp.h>\n"
      "{}"
      "enum {{ headers_version = PY_VERSION_HEX }};\n",
      minor > 10 ? "#include <internal/pycore_frame.h>\n" : "");
  // The interpreter is in PREFIX/bin, in PREFIX/lib or one folder further down.
  auto prefix = std::filesystem::path(interpreter.path()).parent_path();
  for (int up = 0; up < 2; ++up) {
    prefix = prefix.parent_path();
    const auto folder = prefix / fmt::format("include/python3.{}", minor);
    if (access((folder / "internal/pycore_runtime.h").c_str(), R_OK) != 0) continue;
    const auto types = compile_layouts(interpreter, source, {folder});
    if (!types) return fail(types.error());
    if ((version & 0xffff) != 0 && (*types)->constant("headers_version") != version)
      return fail("its headers are of another release");
    return layout_from_types(**types, minor);
  }
  return fail("install this interpreter's headers or debug information");
}

std::optional<Layout> known_layout(std::uint32_t version) {
  constexpr std::uint32_t kDebian12 = 0x030b02f0;  // A test holds it to that release's headers.
  if (version != kDebian12) return std::nullopt;
  return Layout{.minor = 11,
                .first_interpreter = 40,
                .next_interpreter = 0,
                .first_thread = 16,
                .next_thread = 8,
                .thread_frame = 56,
                .c_frame_frame = 8,
                .c_frame_previous = 16,
                .frame_previous = 48,
                .frame_code = 32,
                .frame_position = 56,
                .code_name = 120,
                .code_file = 112,
                .code_first_line = 72,
                .code_lines = 136,
                .code_instructions = 184,
                .object_type = 8,
                .type_name = 24,
                .bytes_size = 16,
                .bytes_data = 32,
                .string_length = 16,
                .string_state = 32,
                .ascii_data = 48,
                .wide_data = 72};
}

const Result<Layout>& layout_of(Module& interpreter, const Memory& memory, Address runtime) {
  static std::map<std::string, Result<Layout>> by_build;
  const std::string build = interpreter.path() + interpreter.elf().build_id();
  const auto known = by_build.find(build);
  if (known != by_build.end()) return known->second;
  return by_build.emplace(build, find_layout(interpreter, memory, runtime)).first->second;
}

}  // namespace lockstep::python
