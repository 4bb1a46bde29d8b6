include(session.cmake)
include(offline.cmake)

set(command_sources
  breakpoint_commands.cpp command_table.cpp completion.cpp data_commands.cpp help.cpp
  interpreter.cpp invocation.cpp json_presenter.cpp json_values.cpp
  list_command.cpp outcome.cpp run_commands.cpp
  script.cpp session_commands.cpp stack_commands.cpp stack_text.cpp stop_feed.cpp
  terminal_text.cpp text_layout.cpp text_presenter.cpp trace_text.cpp waiter.cpp)
list(TRANSFORM command_sources PREPEND commands/)

lockstep_library(client
  SOURCES compatibility_launch.cpp options.cpp options_attach.cpp options_offline.cpp
          hangs/diagnosis.cpp hangs/diagnosis_forms.cpp hangs/hang_finder.cpp hangs/likely_causes.cpp
          hangs/wait_graph.cpp hangs/wait_groups.cpp hangs/waits.cpp
          queues/queue_forms.cpp queues/queue_rows.cpp resource_managers.cpp
          source_files.cpp text_lines.cpp
          ${LOCKSTEP_SESSION_SOURCES} ${command_sources} ${LOCKSTEP_OFFLINE_SOURCES}
  PUBLIC lockstep_model lockstep_io
  PRIVATE Boost::headers CLI11::CLI11 nlohmann_json::nlohmann_json ${LOCKSTEP_SESSION_LIBRARIES})
target_include_directories(lockstep_client PRIVATE "${PROJECT_BINARY_DIR}" "${MUSTACHE_INCLUDE_DIR}")
