# Finding running jobs.
set(job_sources
  commands.cpp find_job.cpp found_job.cpp hosts.cpp launcher_hosts.cpp launcher_pids.cpp
  listed_processes.cpp mpd.cpp pals.cpp palstat.cpp pbs.cpp qstat.cpp rms.cpp routes.cpp slurm.cpp)
list(TRANSFORM job_sources PREPEND "${CMAKE_CURRENT_LIST_DIR}/")
target_sources(lockstep_launchers PRIVATE ${job_sources})
target_link_libraries(lockstep_launchers
  PUBLIC lockstep_model lockstep_mpir PRIVATE lockstep_cti lockstep_io nlohmann_json::nlohmann_json)
