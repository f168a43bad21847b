add_executable(trainyard
  batch.cpp
  erniekit_command.cpp
  federation_commands.cpp
  main.cpp
  model_commands.cpp
  run_commands.cpp
  sweep_command.cpp
  terminal.cpp
  workspace_commands.cpp)
find_package(CLI11 REQUIRED)
target_link_libraries(trainyard PRIVATE trainyard_internal trainyard_ui CLI11::CLI11)
