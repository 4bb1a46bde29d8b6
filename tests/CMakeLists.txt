find_package(Catch2 2 REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(lockstep_test_main STATIC support/test_main.cpp)
target_link_libraries(lockstep_test_main PUBLIC lockstep_settings Catch2::Catch2)
# Catch2's own code is slow to optimise and gains nothing from it.
target_compile_options(lockstep_test_main PUBLIC -O0)

# lockstep_test(NAME SOURCES ... LIBRARIES ...) builds a Catch2 program and registers it with CTest.
# It sits in a folder beside bin/, so it finds libexec/ as the commands do.
function(lockstep_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  lockstep_program(${name} "${PROJECT_BINARY_DIR}/tests"
    SOURCES ${ARG_SOURCES} LIBRARIES lockstep_test_main ${ARG_LIBRARIES})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=20270102" TIMEOUT 600)
endfunction()

foreach(folder unit backend client programs jobs e2e padb cluster gui bench)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt")
    add_subdirectory(${folder})
  endif()
endforeach()
