lockstep_test(client_tests
  SOURCES compatibility_test.cpp diagnosis_test.cpp input_test.cpp launch_test.cpp plugin_test.cpp
          presenter_test.cpp
  LIBRARIES lockstep_client lockstep_launchers lockstep_job_harness rapidcheck)
add_dependencies(client_tests examples test_programs)
set_source_files_properties(input_test.cpp PROPERTIES
  COMPILE_DEFINITIONS LOCKSTEP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

lockstep_program(command_docs_writer "${PROJECT_BINARY_DIR}/tests"
  SOURCES update_command_docs.cpp LIBRARIES lockstep_client)
add_custom_target(update_command_docs
  COMMAND command_docs_writer "${PROJECT_SOURCE_DIR}/docs/commands.md")
