# Unattended runs and their reports.
set(LOCKSTEP_OFFLINE_SOURCES
  offline/failure_words.cpp offline/hang_watch.cpp offline/offline_run.cpp offline/output_relay.cpp
  offline/recorder.cpp offline/scene_reader.cpp
  report/comparison.cpp report/report.cpp report/report_file.cpp report/report_html.cpp
  report/report_json.cpp report/report_stacks.cpp report/report_text.cpp)

find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)

# The page's template goes into the program as one string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/report_page.html)
file(READ report/report_page.html report_page)
file(CONFIGURE OUTPUT report_page.inc CONTENT "R\"page(@report_page@)page\"\n" @ONLY)
