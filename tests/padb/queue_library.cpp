// A message-queue library for tests/programs/names_queue_library.c, whose one message is
// unexpected. The program's `fault` makes it crash (c) or hang (h).
#include <unistd.h>
#include <csignal>
#include <string>

#include "backend/queues/queue_interface.h"

namespace {

using namespace lockstep::mqs;

const ImageCallbacks* images = nullptr;
const ProcessCallbacks* processes = nullptr;
bool has_message = false;

template <typename T>
T member(void* process, std::string field) {
  void* image = processes->get_image(process);
  std::string name = "fake_queue";
  TargetAddress address = 0;
  images->find_symbol(image, name.data(), &address);
  address += images->field_offset(images->find_type(image, name.data(), 'c'), field.data());
  T value{};
  processes->fetch_data(process, address, sizeof value, &value);
  return value;
}

}  // namespace

extern "C" {

int mqs_version_compatibility() { return kCompatibility; }
int mqs_dll_taddr_width() { return sizeof(TargetAddress); }
void mqs_setup_basic_callbacks(const BasicCallbacks* /*callbacks*/) {}
int mqs_image_has_queues(void* /*image*/, char** /*message*/) { return kOk; }
int mqs_update_communicator_list(void* /*process*/) { return kOk; }
int mqs_setup_communicator_iterator(void* /*process*/) { return kOk; }
int mqs_next_communicator(void* /*process*/) { return kEndOfList; }

int mqs_setup_image(void* /*image*/, const ImageCallbacks* callbacks) {
  images = callbacks;
  return kOk;
}

int mqs_setup_process(void* /*process*/, const ProcessCallbacks* callbacks) {
  processes = callbacks;
  return kOk;
}

int mqs_process_has_queues(void* process, char** /*message*/) {
  const char fault = member<char>(process, "fault");
  if (fault == 'c') raise(SIGSEGV);
  if (fault == 'h') pause();
  return kOk;
}

int mqs_get_communicator(void* /*process*/, Communicator* communicator) {
  *communicator = {.size = 1, .name = {"alone"}};
  return kOk;
}

int mqs_get_comm_group(void* process, int* members) {
  *members = processes->get_global_rank(process);
  return kOk;
}

int mqs_setup_operation_iterator(void* /*process*/, int queue) {
  has_message = queue == kUnexpected;
  return kOk;
}

int mqs_next_operation(void* process, Operation* operation) {
  if (!has_message) return kEndOfList;
  has_message = false;
  *operation = {.desired_global_rank = member<int>(process, "source"),
                .desired_tag = member<int>(process, "tag"),
                .desired_length = 16};
  return kOk;
}
}
