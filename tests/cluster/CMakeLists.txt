# The cluster's user must reach its state, which a build folder under /root would not allow.
string(MD5 build_hash "${PROJECT_BINARY_DIR}")
string(SUBSTRING ${build_hash} 0 8 build_hash)
set(cluster_dir "/tmp/lockstep-cluster-${build_hash}")
set(cluster "${CMAKE_CURRENT_SOURCE_DIR}/cluster.sh")
set(other_mpis "${CMAKE_CURRENT_BINARY_DIR}/mpis")

lockstep_program(cluster_tests "${PROJECT_BINARY_DIR}/tests"
  SOURCES attach_test.cpp cluster.cpp failure_test.cpp launch_test.cpp padb_test.cpp offline_test.cpp
  LIBRARIES lockstep_test_main lockstep_job_harness)
set_source_files_properties(cluster.cpp PROPERTIES COMPILE_DEFINITIONS
  "CLUSTER_SCRIPT=\"${cluster}\";CLUSTER_DIR=\"${cluster_dir}\";BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")
add_dependencies(cluster_tests job_parts job_stand_ins)

add_test(NAME cluster_up COMMAND "${cluster}" up 3)
add_test(NAME cluster_down COMMAND "${cluster}" down)
set_tests_properties(cluster_up PROPERTIES FIXTURES_SETUP cluster)
set_tests_properties(cluster_down PROPERTIES FIXTURES_CLEANUP cluster)

foreach(topic launch attach failure padb offline)
  add_test(NAME cluster_${topic}
    COMMAND "${cluster}" if-up $<TARGET_FILE:cluster_tests> "[${topic}]" --warn NoTests)
  list(APPEND users cluster_${topic})
endforeach()
add_test(NAME cluster_other_mpis
  COMMAND "${cluster}" if-up "${CMAKE_CURRENT_SOURCE_DIR}/other_mpis.sh" "${other_mpis}"
          $<TARGET_FILE:cluster_tests> "[other_mpis]" --warn NoTests)
set_tests_properties(${users} cluster_other_mpis PROPERTIES
  FIXTURES_REQUIRED cluster RESOURCE_LOCK cluster TIMEOUT 900)
set_tests_properties(cluster_up cluster_down ${users} cluster_other_mpis PROPERTIES
  SKIP_RETURN_CODE 77 ENVIRONMENT "CLUSTER_DIR=${cluster_dir};CLUSTER_SHARE=${PROJECT_BINARY_DIR}")
