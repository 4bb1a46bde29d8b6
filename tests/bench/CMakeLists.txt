lockstep_program(lockstep-bench "${PROJECT_BINARY_DIR}/tests"
  SOURCES attach_runs.cpp core_runs.cpp gdb_per_rank.cpp lockstep_runs.cpp main.cpp
          hang_runs.cpp offline_runs.cpp padb_runs.cpp
  LIBRARIES lockstep_job_harness)
add_dependencies(lockstep-bench job_parts)
