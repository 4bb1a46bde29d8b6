# padb, and what came with it: Python frames and message queues.
add_library(queue_library MODULE queue_library.cpp)
target_link_libraries(queue_library PRIVATE lockstep_settings)

lockstep_program(padb_tests "${PROJECT_BINARY_DIR}/tests"
  SOURCES jobs_test.cpp modes_test.cpp padb_run.cpp python_test.cpp queues_test.cpp
  LIBRARIES lockstep_test_main lockstep_job_harness lockstep_backend lockstep_client)
set_source_files_properties(padb_run.cpp PROPERTIES
  COMPILE_DEFINITIONS STAND_INS="${PROJECT_BINARY_DIR}/tests/stand-ins")
set_source_files_properties(queues_test.cpp PROPERTIES
  COMPILE_DEFINITIONS QUEUE_LIBRARY="$<TARGET_FILE:queue_library>")
add_dependencies(padb_tests job_parts job_stand_ins queue_library)

foreach(topic usage managers modes mishaps python queues)
  add_test(NAME padb_${topic} COMMAND padb_tests "[${topic}]" --warn NoTests)
  set_tests_properties(padb_${topic} PROPERTIES TIMEOUT 600)
endforeach()
