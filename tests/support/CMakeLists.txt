# Runs and watches real jobs from outside, for the end-to-end tests and the benchmark.
lockstep_library(job_harness
  SOURCES child_process.cpp ddt_driver.cpp programs.cpp record.cpp sandbox.cpp
  PUBLIC lockstep_io lockstep_model
  PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(programs.cpp sandbox.cpp PROPERTIES COMPILE_DEFINITIONS
  "LOCKSTEP_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";LOCKSTEP_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")

# What has to be built before a job can run.
add_custom_target(job_parts)
add_dependencies(job_parts ddt padb lockstep-daemon lockstep-starter examples test_programs)
