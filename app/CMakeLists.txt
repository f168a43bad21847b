add_executable(trainyard
  batch.cpp
  chat_command.cpp
  compare_commands.cpp
  completion.cpp
  correct_command.cpp
  curation_commands.cpp
  erniekit_command.cpp
  export_command.cpp
  federation_commands.cpp
  file_report.cpp
  main.cpp
  model_commands.cpp
  models_command.cpp
  rows_command.cpp
  run_commands.cpp
  serve_command.cpp
  spool.cpp
  sweep_command.cpp
  terminal.cpp
  workspace_commands.cpp)
find_package(CLI11 REQUIRED)
target_link_libraries(trainyard PRIVATE trainyard_internal trainyard_window CLI11::CLI11)

# A target of its own, so that Qt's flags reach none of the files above, and they compile alike with or without it.
if(TRAINYARD_BUILD_WINDOW)
  add_library(trainyard_window STATIC window.cpp)
  target_link_libraries(trainyard_window PRIVATE trainyard_ui)
else()
  add_library(trainyard_window STATIC without_window.cpp)
  target_link_libraries(trainyard_window PRIVATE trainyard_internal)
endif()
