# Programs for the end-to-end tests and the benchmark to debug, one for each behaviour.
include("${PROJECT_SOURCE_DIR}/examples/mpi_programs.cmake")

add_custom_target(test_programs ALL)
foreach(name bench_steps chatty echo faults forks idle pulse quits_early relay steps trapped)
  lockstep_mpi_program(test_programs ${name} ${name}.c)
endforeach()
lockstep_mpi_program(test_programs containers containers.cpp FLAGS -DOMPI_SKIP_MPICXX)
lockstep_mpi_program(test_programs throws throws.cpp FLAGS -DOMPI_SKIP_MPICXX)
lockstep_mpi_program(test_programs inlined inlined.c FLAGS -O2)
lockstep_mpi_program(test_programs stuck stuck.c FLAGS -pthread)
lockstep_mpi_program(test_programs names_queue_library names_queue_library.c)
lockstep_mpi_program(test_programs threads threads.c FLAGS -pthread)
lockstep_mpi_program(test_programs awkward_crashes awkward_crashes.c FLAGS -pthread)
lockstep_mpi_program(test_programs no_debug_info steps.c FLAGS -g0)
lockstep_mpi_program(test_programs moved_source steps.c
  FLAGS "-fdebug-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}=/moved/away")

lockstep_mpi_program(test_programs libtriple.so library.c FLAGS -shared -fPIC)
lockstep_mpi_program(test_programs opens_library opens_library.c LINK -ldl)
lockstep_mpi_program(test_programs links_library links_library.c
  LINK -L. -ltriple "-Wl,-rpath,$ORIGIN" DEPENDS libtriple.so)

lockstep_mpi_program(test_programs libcalls_back.so calls_back.c FLAGS -shared -fPIC)
set(calls_back LINK -L. -lcalls_back "-Wl,-rpath,$ORIGIN" DEPENDS libcalls_back.so)
lockstep_mpi_program(test_programs dumps_core dumps_core.c FLAGS -pthread ${calls_back})
lockstep_mpi_program(test_programs dumps_core_again dumps_core.c FLAGS -pthread -O1 ${calls_back})

add_executable(no_mpi no_mpi.c)
target_compile_options(no_mpi PRIVATE -g -O0)
add_dependencies(test_programs no_mpi)
include(offline.cmake)
include(hangs.cmake)
