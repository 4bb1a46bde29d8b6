# Programs for offline runs.
lockstep_mpi_program(test_programs misfortunes misfortunes.c FLAGS -fno-stack-protector)
lockstep_mpi_program(test_programs healthy healthy.c FLAGS -pthread)
lockstep_mpi_program(test_programs uncaught uncaught.cpp FLAGS -DOMPI_SKIP_MPICXX)
lockstep_mpi_program(test_programs fortran_faults fortran_faults.f90 FLAGS -fcheck=bounds)
lockstep_mpi_program(test_programs bench_offline bench_offline.c
  FLAGS -pthread LINK -ldl "-Wl,-rpath,$ORIGIN" DEPENDS libtriple.so)
