if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "Lockstep runs on x86-64 only. Another processor needs its own backend/arch/.")
endif()

lockstep_library(rendezvous SOURCES starter/rendezvous.cpp PUBLIC lockstep_model)

lockstep_library(backend
  SOURCES
    arch/x86_64.cpp arch/x86_64_instruction.cpp arch/x86_64_signals.cpp
    cores/core_daemon.cpp cores/core_file.cpp cores/core_gdb.cpp cores/core_image.cpp
    cores/core_rank.cpp cores/core_search.cpp cores/core_warnings.cpp cores/elf_notes.cpp
    cores/rank_numbers.cpp
    custody/custody.cpp custody/debuggee.cpp custody/first_stop.cpp custody/handled_signals.cpp
    custody/reaper.cpp
    custody/rescue.cpp custody/traced_process.cpp custody/traps.cpp
    daemon/daemon.cpp daemon/guardian.cpp daemon/rank_controller.cpp daemon/rank_looks.cpp
    daemon/rank_output.cpp daemon/rank_requests.cpp daemon/rank_visits.cpp daemon/turnstile.cpp
    gdb/breakpoint_set.cpp gdb/engine.cpp gdb/fortran_names.cpp gdb/gdb_process.cpp gdb/inferior.cpp gdb/inspection.cpp
    gdb/line_exits.cpp gdb/stopped_rank.cpp
    gdb/mi_parser.cpp gdb/pool.cpp gdb/run_control.cpp gdb/running_sample.cpp gdb/step_plan.cpp
    layouts/compiled_layouts.cpp layouts/type_layouts.cpp
    process/memory.cpp process/proc_files.cpp
    stacks/address_space.cpp stacks/backtrace.cpp stacks/code_owner.cpp stacks/debug_info.cpp
    stacks/elf_file.cpp stacks/module.cpp stacks/thread_view.cpp stacks/unwind_rule.cpp
  PUBLIC lockstep_tree lockstep_rendezvous PkgConfig::LIBDW
  PRIVATE lockstep_mpir Zydis::Zydis)

lockstep_program(lockstep-daemon "${LOCKSTEP_LIBEXEC_DIR}"
  SOURCES daemon/main.cpp LIBRARIES lockstep_backend)
lockstep_program(lockstep-starter "${LOCKSTEP_LIBEXEC_DIR}"
  SOURCES starter/main.cpp LIBRARIES lockstep_rendezvous)
lockstep_program(lockstep-probe "${LOCKSTEP_LIBEXEC_DIR}"
  SOURCES probe/main.cpp LIBRARIES lockstep_mpir lockstep_io)
