# A project of its own, for clang. It compiles the parsers with libFuzzer's counters, and takes the rest from core.
cmake_minimum_required(VERSION 3.25)
project(TrainyardFuzz LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_package(Trainyard REQUIRED)

cmake_path(SET root NORMALIZE "${PROJECT_SOURCE_DIR}/../..")
set(parsers
  base/encoding base/json base/numbers base/strings
  config/config_file config/values config/yaml_document config/yaml_edit
  curves/history curves/series
  store/checkpoints store/events store/run_info
  sweep/sweep)
list(TRANSFORM parsers REPLACE ".+" "${root}/core/\\0.cpp")
foreach(folder data erniekit formats tasks text)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS "${root}/core/${folder}/*.cpp")
  list(APPEND parsers ${files})
endforeach()

add_executable(trainyard_fuzz entry.cpp parsers.cpp ../support/workbook_file.cpp ${parsers})
set(checks -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
target_compile_options(trainyard_fuzz PRIVATE ${checks} -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS)
target_precompile_headers(trainyard_fuzz PRIVATE <filesystem> <format> <nlohmann/json.hpp>)
target_include_directories(trainyard_fuzz PRIVATE "${root}")
# Core's objects each hold several files, and so define some parsers again. The first definition, from here, is used.
target_link_options(trainyard_fuzz PRIVATE ${checks} LINKER:--allow-multiple-definition)
target_link_libraries(trainyard_fuzz PRIVATE Trainyard::core PkgConfig::LibZip pugixml::pugixml yaml-cpp::yaml-cpp)
include("${root}/cmake/UnityBuild.cmake")
