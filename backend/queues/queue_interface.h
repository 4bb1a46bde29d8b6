#pragma once

#include <array>
#include <cstddef>

/// The binary interface of the MPI Forum's "MPI Message Queue Dumping Interface", by which a
/// library from an MPI reads that MPI's queues on a debugger's behalf. Images, processes and types
/// are the debugger's own objects, which the library only passes back.
namespace lockstep::mqs {

using TargetAddress = unsigned long;
using TargetWord = long;

constexpr int kCompatibility = 2;

constexpr int kOk = 0;
constexpr int kNoInformation = 1;
constexpr int kEndOfList = 2;

constexpr int kSends = 0;
constexpr int kReceives = 1;
constexpr int kUnexpected = 2;

constexpr int kPending = 0;
constexpr int kMatched = 1;
constexpr int kComplete = 2;

constexpr std::size_t kTextSize = 64;
using Text = std::array<char, kTextSize>;

/// Open MPI's has two more members, which it fills in itself.
struct TypeSizes {
  int short_size;
  int int_size;
  int long_size;
  int long_long_size;
  int pointer_size;
};

struct Communicator {
  TargetAddress unique_id;
  TargetWord local_rank;
  TargetWord size;
  Text name;
};

struct Operation {
  int status;
  TargetWord desired_local_rank;
  TargetWord desired_global_rank;
  int tag_wild;
  TargetWord desired_tag;
  TargetWord desired_length;
  int system_buffer;
  TargetAddress buffer;
  TargetWord actual_local_rank;
  TargetWord actual_global_rank;
  TargetWord actual_tag;
  TargetWord actual_length;
  std::array<Text, 5> extra_text;
};

struct BasicCallbacks {
  void* (*allocate)(std::size_t size);
  void (*release)(void* block);
  void (*print)(const char* text);
  const char* (*error_text)(int code);
  void (*put_image_info)(void* image, void* info);
  void* (*get_image_info)(void* image);
  void (*put_process_info)(void* process, void* info);
  void* (*get_process_info)(void* process);
};

struct ImageCallbacks {
  void (*get_type_sizes)(void* process, TypeSizes* sizes);
  int (*find_function)(void* image, char* name, int language, TargetAddress* address);
  int (*find_symbol)(void* image, char* name, TargetAddress* address);
  void* (*find_type)(void* image, char* name, int language);
  int (*field_offset)(void* type, char* field);
  int (*size_of)(void* type);
};

struct ProcessCallbacks {
  int (*get_global_rank)(void* process);
  void* (*get_image)(void* process);
  int (*fetch_data)(void* process, TargetAddress address, int size, void* into);
  void (*target_to_host)(void* process, const void* from, void* into, int size);
};

}  // namespace lockstep::mqs
