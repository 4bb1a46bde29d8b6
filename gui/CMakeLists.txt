find_package(Qt6 6.4 QUIET COMPONENTS Widgets)
if(NOT Qt6Widgets_FOUND)
  message(STATUS "No Qt 6.4 Widgets: the window is not built, and ddt will use its prompt")
  return()
endif()

# Job is the only class with signals.
qt6_wrap_cpp(job_signals job.h)

lockstep_library(gui
  SOURCES attach_dialog.cpp banner.cpp breakpoint_panel.cpp cores_dialog.cpp find_bar.cpp
          form_dialog.cpp form_rows.cpp group_bar.cpp job.cpp job_commands.cpp job_list.cpp
          job_messages.cpp launch_text.cpp main_window.cpp main_window_actions.cpp output_log.cpp
          output_panel.cpp plain_text.cpp process_list.cpp queue_panel.cpp rank_boxes.cpp
          run_dialog.cpp run_fields.cpp run_settings_file.cpp searches.cpp session_bridge.cpp
          source_tabs.cpp source_view.cpp stack_panel.cpp start_page.cpp syntax.cpp theme.cpp
          trace_panel.cpp value_fields.cpp value_panels.cpp value_tree.cpp wait_graph.cpp
          wait_layout.cpp why_panel.cpp
          ${job_signals}
  PUBLIC lockstep_client Qt6::Widgets Threads::Threads)
target_compile_definitions(lockstep_gui PUBLIC QT_NO_KEYWORDS)

lockstep_program(lockstep-gui "${LOCKSTEP_LIBEXEC_DIR}" SOURCES main.cpp LIBRARIES lockstep_gui)
