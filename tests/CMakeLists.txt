find_package(Qt6 REQUIRED COMPONENTS Network Test)
find_package(rapidcheck REQUIRED)
find_package(Arrow REQUIRED)
find_package(Parquet REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LibZip REQUIRED IMPORTED_TARGET libzip)

add_subdirectory(backend)
add_subdirectory(compat)

# One executable holds every Qt Test suite, since linking is slow. ctest runs the suites one by one.
file(GLOB_RECURSE suites CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_test.cpp)
list(FILTER suites EXCLUDE REGEX "^backend/")
if(NOT TRAINYARD_FEDERATION)
  list(FILTER suites EXCLUDE REGEX federation)
endif()
add_executable(trainyard_tests ${suites}
  fuzz/parsers.cpp support/data_files.cpp support/http_client.cpp support/main.cpp support/sandbox.cpp support/process.cpp
  support/user.cpp support/workbook_file.cpp)
set_target_properties(trainyard_tests PROPERTIES AUTOMOC ON)
add_dependencies(trainyard_generated trainyard_tests_autogen trainyard_ui_autogen)
target_link_libraries(trainyard_tests PRIVATE
  trainyard_ui simulated_nccl Qt6::Network Qt6::Test rapidcheck Arrow::arrow_shared Parquet::parquet_shared
  PkgConfig::LibZip)
target_compile_definitions(trainyard_tests PRIVATE TRAINYARD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(trainyard_tests PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
target_precompile_headers(trainyard_tests PRIVATE ../core/base/format_instantiation.h
  <QTest> <QProcess> <nlohmann/json.hpp>)
# The suites start these programs. A direct dependency would make moc, and so the lint, wait for them.
add_library(tested_programs INTERFACE)
add_dependencies(tested_programs trainyard custom_callback simulated_gpu)
target_link_libraries(trainyard_tests PRIVATE tested_programs)
foreach(file IN LISTS suites)
  cmake_path(GET file STEM suite)
  add_test(NAME ${suite} COMMAND trainyard_tests ${suite})
  set_tests_properties(${suite} PROPERTIES TIMEOUT 900)
  # These start several processes, so a parallel ctest runs nothing beside them.
  if(file MATCHES "^app/|federation")
    set_tests_properties(${suite} PROPERTIES RUN_SERIAL ON)
  endif()
  if(suite MATCHES "^gpu_")
    set_tests_properties(${suite} PROPERTIES ENVIRONMENT "LD_PRELOAD=$<TARGET_FILE:simulated_gpu>")
  endif()
endforeach()

add_executable(trainyard_probe
  peer/chat_timings.cpp peer/chat_tokens.cpp peer/curation.cpp peer/decoders.cpp peer/generation_timings.cpp peer/probe.cpp
  peer/onnx_table.cpp peer/templates.cpp peer/timings.cpp)
target_link_libraries(trainyard_probe PRIVATE trainyard_internal)

add_executable(window_benchmark ui/window_benchmark.cpp)
target_link_libraries(window_benchmark PRIVATE tested_programs trainyard_ui Qt6::Test)
