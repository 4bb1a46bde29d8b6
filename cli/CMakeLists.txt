lockstep_program(ddt "${LOCKSTEP_BIN_DIR}"
  SOURCES console.cpp ddt_main.cpp line_editor.cpp offline.cpp standard_streams.cpp stream_lines.cpp
  LIBRARIES lockstep_client PkgConfig::LIBEDIT)

set(padb_sources
  job_view.cpp json_lines.cpp main.cpp mpi_modes.cpp options.cpp process_modes.cpp rank_lines.cpp
  settings.cpp stack_modes.cpp stack_values.cpp)
list(TRANSFORM padb_sources PREPEND padb/)
lockstep_program(padb "${LOCKSTEP_BIN_DIR}"
  SOURCES ${padb_sources} standard_streams.cpp
  LIBRARIES lockstep_client nlohmann_json::nlohmann_json)
