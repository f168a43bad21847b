cmake_minimum_required(VERSION 3.25)

# On its own (cmake -S core/backend) this folder needs only a compiler and a LibTorch.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(TrainyardBackend LANGUAGES CXX)
  include(../../cmake/CompilerSettings.cmake)
  enable_testing()
  set(standalone ON)
endif()

find_package(Torch REQUIRED GLOBAL)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(trainyard_backend STATIC
  classifier.cpp
  device.cpp
  encoder.cpp
  layers.cpp
  optimizer.cpp
  parameters.cpp
  tensor_data.cpp
  torch_learner.cpp
  zip_archive.cpp
  kernels/aten_kernels.cpp
  kernels/attention_loops.cpp
  kernels/cpu_kernels.cpp
  kernels/row_loops.cpp)
cmake_path(SET root NORMALIZE "${CMAKE_CURRENT_SOURCE_DIR}/../..")
target_include_directories(trainyard_backend PUBLIC "${root}")
target_compile_features(trainyard_backend PUBLIC cxx_std_20)
target_link_libraries(trainyard_backend PRIVATE torch OpenMP::OpenMP_CXX)
target_precompile_headers(trainyard_backend PRIVATE <ATen/core/Tensor.h>)

set(loops kernels/attention_loops.cpp kernels/row_loops.cpp)
set_source_files_properties(${loops} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
if(NOT MSVC)
  set_source_files_properties(${loops} PROPERTIES
    COMPILE_OPTIONS "-O3;-ffp-contract=fast;-fno-math-errno;-fno-trapping-math")
endif()

if(standalone)
  add_subdirectory(../../tests/backend tests)
endif()
