# The public headers spell a few members differently (compat/renamed_members.txt), which link-time optimisation reports.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
# All generated sources, which is as much of the build as the lint needs.
add_custom_target(trainyard_generated)

add_subdirectory(backend)

include(CoreDependencies)
add_subdirectory(compat)

# A new file, or a new task's folder, is picked up without being listed.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(FILTER sources EXCLUDE REGEX "^(backend/|compat/|tensor/|cluster/mpi_group)")
list(FILTER sources EXCLUDE REGEX "^federation/(agent|client|server|wire|without_grpc)\\.cpp")
# Our own code links this library. Other projects link trainyard_core, which adds the released names to it.
add_library(trainyard_internal STATIC ${sources} compat/released_plan.cpp)

target_link_libraries(trainyard_internal
  PUBLIC trainyard_backend nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE Arrow::arrow_shared Parquet::parquet_shared Crc32c::crc32c CURL::libcurl ICU::uc ICU::i18n muparser::muparser
          OpenSSL::Crypto ${CMAKE_DL_LIBS} PkgConfig::LibZip PkgConfig::SentencePiece pugixml::pugixml yaml-cpp::yaml-cpp)
target_precompile_headers(trainyard_internal PRIVATE base/format_instantiation.h
  <algorithm> <chrono> <filesystem> <functional> <nlohmann/json.hpp> <ranges> <set> <stop_token>)
set_source_files_properties(base/version.cpp PROPERTIES
  COMPILE_DEFINITIONS TRAINYARD_VERSION="${PROJECT_VERSION}" SKIP_PRECOMPILE_HEADERS ON)

# Only the header, since its CMake package would turn on TLS and compression, which the server does not offer.
find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
target_include_directories(trainyard_internal SYSTEM PRIVATE "${HTTPLIB_INCLUDE_DIR}")
# That header is slow to compile, so changing the file's neighbours should not compile it again.
set_source_files_properties(serve/http_server.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

include(EmbedFiles)
set(example "${PROJECT_SOURCE_DIR}/resources/example")
file(GLOB task_examples CONFIGURE_DEPENDS tasks/*/example/*)
trainyard_embed_files("${CMAKE_CURRENT_BINARY_DIR}/generated/example_files.h" exampleFiles
  "${example}/example.yaml" "${example}/train.csv" "${example}/test.csv"
  "${example}/example-generation.yaml" "${example}/orders.csv"
  ${task_examples} RELATIVE_TO "${PROJECT_SOURCE_DIR}")
target_include_directories(trainyard_internal SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")

set(maps "${PROJECT_SOURCE_DIR}/resources/name_maps")
trainyard_embed_files("${CMAKE_CURRENT_BINARY_DIR}/generated/name_maps.h" builtInNameMaps
  "${maps}/megatron.json" "${maps}/mindspore.json")

add_subdirectory(federation)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)
if(MPI_FOUND)
  add_library(trainyard_mpi MODULE cluster/mpi_group.cpp)
  target_include_directories(trainyard_mpi PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(trainyard_mpi PRIVATE MPI::MPI_CXX)
  set_target_properties(trainyard_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  add_dependencies(trainyard_internal trainyard_mpi)
endif()
