# The session itself, apart from the commands that are built on it.
set(LOCKSTEP_SESSION_SOURCES 
  attacher.cpp breakpoint_syntax.cpp breakpoint_table.cpp core_reader.cpp job_browser.cpp
  launched_job.cpp
  session.cpp session_end.cpp session_start.cpp trace_log.cpp)
set(LOCKSTEP_SESSION_LIBRARIES lockstep_tree lockstep_launchers)
