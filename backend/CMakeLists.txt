if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "Lockstep runs on x86-64 only. Another processor needs its own backend/arch/.")
endif()

lockstep_library(rendezvous SOURCES starter/rendezvous.cpp PUBLIC lockstep_model)

lockstep_library(backend
  SOURCES
    arch/x86_64.cpp arch/x86_64_call_site.cpp arch/x86_64_instruction.cpp arch/x86_64_signals.cpp
    cores/core_daemon.cpp cores/core_file.cpp cores/core_gdb.cpp cores/core_image.cpp
    cores/core_rank.cpp cores/core_search.cpp cores/core_warnings.cpp cores/elf_notes.cpp
    cores/rank_numbers.cpp
    custody/custody.cpp custody/debuggee.cpp custody/first_stop.cpp custody/handled_signals.cpp
    custody/open_mpi_error.cpp
    custody/reaper.cpp
    custody/rescue.cpp custody/traced_process.cpp custody/traps.cpp
    daemon/daemon.cpp daemon/guardian.cpp daemon/rank_controller.cpp daemon/rank_looks.cpp
    daemon/rank_output.cpp daemon/rank_requests.cpp daemon/rank_visits.cpp daemon/turnstile.cpp
    gdb/breakpoint_set.cpp gdb/engine.cpp gdb/fortran_names.cpp gdb/gdb_process.cpp gdb/inferior.cpp gdb/inspection.cpp
    gdb/line_exits.cpp gdb/stopped_rank.cpp
    gdb/mi_parser.cpp gdb/pool.cpp gdb/run_control.cpp gdb/running_sample.cpp gdb/step_plan.cpp
    layouts/compiled_layouts.cpp layouts/type_layouts.cpp
    mpi/call_arguments.cpp mpi/evidence.cpp mpi/library.cpp mpi/observer.cpp mpi/open_mpi.cpp
    mpi/recorded.cpp mpi/return_watch.cpp mpi/unprepared.cpp
    process/memory.cpp process/proc_files.cpp process/process_facts.cpp process/thread_usage.cpp
    python/code_objects.cpp python/python_frames.cpp python/python_layout.cpp
    queues/queue_host.cpp queues/queue_library.cpp
    stacks/address_space.cpp stacks/backtrace.cpp stacks/code_owner.cpp stacks/debug_info.cpp
    stacks/elf_file.cpp stacks/fortran_calls.cpp stacks/module.cpp stacks/thread_view.cpp stacks/unwind_rule.cpp
  PUBLIC lockstep_tree lockstep_rendezvous PkgConfig::LIBDW
  PRIVATE lockstep_mpir Zydis::Zydis)

lockstep_program(lockstep-daemon "${LOCKSTEP_LIBEXEC_DIR}"
  SOURCES daemon/main.cpp LIBRARIES lockstep_backend)
lockstep_program(lockstep-starter "${LOCKSTEP_LIBEXEC_DIR}"
  SOURCES starter/main.cpp LIBRARIES lockstep_rendezvous)
# It goes into the user's program, so it must not bring a C++ run time of its own.
add_library(lockstep-track MODULE preload/track.cpp preload/track_state.cpp)
target_link_libraries(lockstep-track PRIVATE lockstep_settings ${CMAKE_DL_LIBS} Threads::Threads)
target_compile_options(lockstep-track PRIVATE -fno-exceptions -fno-rtti -fno-stack-protector)
set_target_properties(lockstep-track PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${LOCKSTEP_LIBEXEC_DIR}" CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
add_dependencies(lockstep-starter lockstep-track)

lockstep_program(lockstep-probe "${LOCKSTEP_LIBEXEC_DIR}"
  SOURCES probe/main.cpp LIBRARIES lockstep_mpir lockstep_io)
