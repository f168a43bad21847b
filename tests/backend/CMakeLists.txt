# No Qt here: these also build on a GPU server, through cmake -S core/backend.
add_library(simulated_gpu SHARED simulated_gpu/cuda_operations.cpp simulated_gpu/simulated_gpu.cpp)
target_include_directories(simulated_gpu PRIVATE ../..)
target_link_libraries(simulated_gpu PRIVATE torch)
set_target_properties(simulated_gpu PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

add_library(simulated_nccl STATIC simulated_nccl.cpp)
target_link_libraries(simulated_nccl PRIVATE trainyard_backend torch)

add_executable(backend_tests
  attention_checks.cpp backend_test.cpp block_checks.cpp decoder_checks.cpp embedder_checks.cpp gpu_checks.cpp
  head_checks.cpp infilling_checks.cpp int8_checks.cpp memory_checks.cpp rank_checks.cpp
  reference_decoder.cpp reference_model.cpp step_count_checks.cpp stored_matrix_checks.cpp
  window_checks.cpp)
target_link_libraries(backend_tests PRIVATE trainyard_backend simulated_gpu simulated_nccl torch)
add_test(NAME Backend COMMAND backend_tests)

add_executable(backend_benchmark backend_benchmark.cpp)
target_link_libraries(backend_benchmark PRIVATE trainyard_backend)
