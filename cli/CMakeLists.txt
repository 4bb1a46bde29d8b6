lockstep_program(ddt "${LOCKSTEP_BIN_DIR}"
  SOURCES console.cpp ddt_main.cpp line_editor.cpp offline.cpp standard_streams.cpp stream_lines.cpp
  LIBRARIES lockstep_client PkgConfig::LIBEDIT)
