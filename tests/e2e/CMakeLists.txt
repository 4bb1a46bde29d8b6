add_subdirectory(../support "${CMAKE_CURRENT_BINARY_DIR}/../support")

set(topics launch attach run_control inspect crash streams ending bad_input prompt)
list(TRANSFORM topics APPEND _test.cpp OUTPUT_VARIABLE sources)
lockstep_program(e2e_tests "${PROJECT_BINARY_DIR}/tests"
  SOURCES debug_run.cpp ${sources}
  LIBRARIES lockstep_test_main lockstep_job_harness)
add_dependencies(e2e_tests job_parts)

foreach(topic ${topics})
  add_test(NAME e2e_${topic} COMMAND e2e_tests "[${topic}]" --warn NoTests)
  set_tests_properties(e2e_${topic} PROPERTIES TIMEOUT 900)
endforeach()

# Launching in all its forms.
add_executable(without_ptrace without_ptrace.c)
target_sources(e2e_tests PRIVATE launchers_test.cpp other_mpis_test.cpp surroundings_test.cpp)
add_dependencies(e2e_tests without_ptrace job_stand_ins)
set_property(SOURCE launchers_test.cpp surroundings_test.cpp PROPERTY COMPILE_DEFINITIONS
  STAND_IN_LAUNCHER="${CMAKE_CURRENT_SOURCE_DIR}/stand_in_launcher.sh"
  JOB_STAND_INS="${PROJECT_BINARY_DIR}/tests/stand-ins"
  WITHOUT_PTRACE="$<TARGET_FILE:without_ptrace>")
foreach(topic launchers surroundings openmpi5 mpich5 intel)
  add_test(NAME e2e_${topic} COMMAND e2e_tests "[${topic}]" --warn NoTests)
  set_tests_properties(e2e_${topic} PROPERTIES TIMEOUT 900 SKIP_REGULAR_EXPRESSION "Skipped: ")
endforeach()

# Core files. The kernel's are skipped where core_pattern sends them elsewhere.
target_sources(e2e_tests PRIVATE cores_test.cpp)
foreach(topic cores gcores)
  add_test(NAME e2e_${topic} COMMAND e2e_tests "[${topic}]" --warn NoTests)
  set_tests_properties(e2e_${topic} PROPERTIES TIMEOUT 900 SKIP_REGULAR_EXPRESSION "Skipped: ")
endforeach()

# Unattended runs, and tracepoints.
foreach(topic offline_failure offline_watch)
  target_sources(e2e_tests PRIVATE ${topic}_test.cpp)
  add_test(NAME e2e_${topic} COMMAND e2e_tests "[${topic}]" --warn NoTests)
  set_tests_properties(e2e_${topic} PROPERTIES TIMEOUT 900)
endforeach()

# Why jobs hang.
target_sources(e2e_tests PRIVATE hang_suite_test.cpp why_test.cpp)
foreach(topic why hangs_open_mpi hangs_optimised hangs_tracked hangs_mpich)
  add_test(NAME e2e_${topic} COMMAND e2e_tests "[${topic}]" --warn NoTests)
  set_tests_properties(e2e_${topic} PROPERTIES TIMEOUT 900)
endforeach()
