if(NOT TARGET lockstep_gui)
  return()
endif()
find_package(Qt6 REQUIRED COMPONENTS Widgets Test)

# gui_test(NAME LIBRARY) builds NAME.cpp, beside bin/ so that it finds libexec/ as the commands do.
function(gui_test name library)
  lockstep_program(gui_${name} "${PROJECT_BINARY_DIR}/tests"
    SOURCES ${name}.cpp LIBRARIES ${library} Qt6::Test)
  set_target_properties(gui_${name} PROPERTIES AUTOMOC ON)
  target_compile_options(gui_${name} PRIVATE -O0)
  add_test(NAME gui_${name} COMMAND gui_${name})
  set(environment
    QT_QPA_PLATFORM=offscreen OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1)
  set_tests_properties(gui_${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
endfunction()

gui_test(parts_test lockstep_gui)

include("${PROJECT_SOURCE_DIR}/examples/mpi_programs.cmake")
find_program(LOCKSTEP_GUI_MPIEXEC NAMES mpiexec.openmpi mpiexec)
if(NOT LOCKSTEP_MPI_C OR NOT LOCKSTEP_GUI_MPIEXEC)
  message(STATUS "No MPI: the window is not tested on real jobs")
  return()
endif()

add_custom_target(gui_test_programs)
lockstep_mpi_program(gui_test_programs chatter chatter.c)
lockstep_mpi_program(gui_test_programs waiter waiter.c)
lockstep_mpi_program(gui_test_programs chatter_without_g chatter.c FLAGS -g0)
lockstep_mpi_program(gui_test_programs chatter_moved chatter.c
  FLAGS "-fdebug-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}=/moved/away")

lockstep_library(window_driver SOURCES sandbox.cpp window_driver.cpp PUBLIC lockstep_gui Qt6::Test)
target_compile_definitions(lockstep_window_driver PUBLIC
  LOCKSTEP_SOURCE_DIR="${PROJECT_SOURCE_DIR}" LOCKSTEP_BUILD_DIR="${PROJECT_BINARY_DIR}"
  LOCKSTEP_MPIEXEC="${LOCKSTEP_GUI_MPIEXEC}" LOCKSTEP_GUI="${LOCKSTEP_LIBEXEC_DIR}/lockstep-gui")

foreach(name attach_test cores_test debugging_test hangs_test lifecycle_test run_test)
  gui_test(${name} lockstep_window_driver)
  add_dependencies(gui_${name}
    gui_test_programs examples lockstep-gui lockstep-daemon lockstep-probe lockstep-starter)
endforeach()
target_link_libraries(gui_cores_test PRIVATE lockstep_job_harness)
add_dependencies(gui_cores_test test_programs)
