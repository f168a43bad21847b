find_package(Qt6 REQUIRED COMPONENTS Network Test)
find_package(rapidcheck REQUIRED)
find_package(Arrow REQUIRED)
find_package(Parquet REQUIRED)

add_subdirectory(backend)

# One executable holds every Qt Test suite, since linking is slow. ctest runs the suites one by one.
set(suites
  app/batch_test.cpp
  app/fault_test.cpp
  app/federation_process_test.cpp
  app/limits_test.cpp
  app/ranks_test.cpp
  core/config/config_test.cpp
  core/curves/curves_test.cpp
  core/data/data_test.cpp
  core/data/variations_test.cpp
  core/erniekit/erniekit_test.cpp
  core/federation/federation_test.cpp
  core/generate/generation_test.cpp
  core/hub/hub_test.cpp
  core/metrics/metrics_test.cpp
  core/model/model_test.cpp
  core/store/hostile_runs_test.cpp
  core/store/store_test.cpp
  core/sweep/sweep_test.cpp
  core/text/tokenizer_test.cpp
  core/train/checkpointing_test.cpp
  core/train/loop_test.cpp
  core/train/resume_test.cpp
  core/train/rotation_property_test.cpp
  core/train/schedule_test.cpp
  formats/formats_test.cpp
  fuzz/kept_inputs_test.cpp
  ui/experiment_page_test.cpp
  ui/federation_window_test.cpp
  ui/generation_window_test.cpp
  ui/plot_test.cpp
  ui/run_page_test.cpp
  ui/users_text_test.cpp
  ui/workspace_test.cpp)
add_executable(trainyard_tests ${suites}
  fuzz/parsers.cpp support/main.cpp support/sandbox.cpp support/process.cpp support/user.cpp)
set_target_properties(trainyard_tests PROPERTIES AUTOMOC ON)
target_link_libraries(trainyard_tests PRIVATE
  trainyard_ui Qt6::Network Qt6::Test rapidcheck Arrow::arrow_shared Parquet::parquet_shared)
target_compile_definitions(trainyard_tests PRIVATE TRAINYARD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(trainyard_tests PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
target_precompile_headers(trainyard_tests PRIVATE <QTest> <QProcess> <format> <nlohmann/json.hpp>)
add_dependencies(trainyard_tests trainyard custom_callback)
foreach(file IN LISTS suites)
  cmake_path(GET file STEM suite)
  add_test(NAME ${suite} COMMAND trainyard_tests ${suite})
  set_tests_properties(${suite} PROPERTIES TIMEOUT 900)
endforeach()

add_executable(trainyard_probe peer/generation_timings.cpp peer/probe.cpp peer/timings.cpp)
target_link_libraries(trainyard_probe PRIVATE trainyard_core)

add_executable(window_benchmark ui/window_benchmark.cpp)
target_link_libraries(window_benchmark PRIVATE trainyard_ui Qt6::Test)
add_dependencies(window_benchmark trainyard)
