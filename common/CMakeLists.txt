lockstep_library(base
  SOURCES base/log.cpp base/paths.cpp base/result.cpp base/text.cpp
  PUBLIC fmt::fmt tl::expected
  PRIVATE spdlog::spdlog)
target_compile_definitions(lockstep_base PUBLIC LOCKSTEP_VERSION="${PROJECT_VERSION}")

lockstep_library(model
  SOURCES model/answer.cpp model/events.cpp model/rank_set.cpp model/rank_state.cpp
          model/stack_tree.cpp model/ticket.cpp
  PUBLIC lockstep_base
  PRIVATE roaring::roaring)

lockstep_library(io
  SOURCES io/event_loop.cpp io/pipe.cpp io/spawn.cpp io/tcp.cpp io/tls_stream.cpp
  PUBLIC lockstep_base Threads::Threads
  PRIVATE Boost::headers OpenSSL::SSL)

lockstep_library(wire
  SOURCES wire/framing.cpp wire/message.cpp
  PUBLIC lockstep_model
  PRIVATE Boost::headers protobuf::libprotobuf-lite)

lockstep_library(tree
  SOURCES tree/branch.cpp tree/link.cpp tree/uplink.cpp
  PUBLIC lockstep_io lockstep_wire)
