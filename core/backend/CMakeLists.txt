cmake_minimum_required(VERSION 3.25)

# On its own (cmake -S core/backend) this folder needs only a compiler and a LibTorch.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(TrainyardBackend LANGUAGES CXX)
  include(../../cmake/CompilerSettings.cmake)
  enable_testing()
  set(standalone ON)
endif()

set(TRAINYARD_TORCH_WHEEL "" CACHE PATH "The folder `torch` of PyTorch's wheel, to use in place of a LibTorch package")
if(TRAINYARD_TORCH_WHEEL)
  include(../../cmake/TorchWheel.cmake)
else()
  find_package(Torch REQUIRED GLOBAL)
endif()
find_package(OpenMP REQUIRED COMPONENTS CXX)

# The bundle for a GPU server has this library compiled there, and all the rest here.
option(TRAINYARD_SHARED_BACKEND "Build the backend as a shared library" OFF)
set(kind STATIC)
if(TRAINYARD_SHARED_BACKEND)
  set(kind SHARED)
endif()

add_library(trainyard_backend ${kind}
  ../tensor/batch.cpp
  ../tensor/cosent.cpp
  ../tensor/decoder_memory.cpp
  ../tensor/encoder_memory.cpp
  ../tensor/relative_buckets.cpp
  ../tensor/tensor_data.cpp
  ../tensor/tuples.cpp
  cached_decoding.cpp
  device.cpp
  linear_probe.cpp
  torch_learner.cpp
  vector_products.cpp
  zip_archive.cpp
  decoder/cached_sequences.cpp
  decoder/decoder.cpp
  decoder/decoder_block.cpp
  decoder/language_model.cpp
  decoder/token_group.cpp
  kernels/aten/aten_attention.cpp
  kernels/aten/aten_causal_attention.cpp
  kernels/aten/aten_kernels.cpp
  kernels/attention_layout.cpp
  kernels/batch_tensors.cpp
  kernels/cpu/attention_loops.cpp
  kernels/cpu/attention_portable.cpp
  kernels/cpu/causal_attention.cpp
  kernels/cpu/causal_head.cpp
  kernels/cpu/cpu_kernels.cpp
  kernels/cpu/decoder_kernels.cpp
  kernels/cpu/decoder_loops.cpp
  kernels/cpu/gemm.cpp
  kernels/cpu/gemv.cpp
  kernels/cpu/host_all_reduce.cpp
  kernels/cpu/int8_matrix.cpp
  kernels/cpu/int8_portable.cpp
  kernels/cpu/packing.cpp
  kernels/cpu/parallel.cpp
  kernels/cpu/quantizing_loops.cpp
  kernels/cpu/row_loops.cpp
  kernels/cpu/stored_matrix.cpp
  kernels/cpu/thread_policy.cpp
  kernels/cpu/tiled_attention.cpp
  kernels/frozen_matrix.cpp
  kernels/gpu/flash_attention.cpp
  kernels/gpu/gpu_kernels.cpp
  kernels/gpu/repeatability.cpp
  kernels/gpu/rounded_weights.cpp
  kernels/ranks.cpp
  kernels/transfers.cpp
  nn/attention.cpp
  nn/block.cpp
  nn/classifier.cpp
  nn/contrastive.cpp
  nn/elementwise.cpp
  nn/embedder.cpp
  nn/embedding_losses.cpp
  nn/embeddings.cpp
  nn/encoder.cpp
  nn/flat_parameters.cpp
  nn/heads.cpp
  nn/infiller.cpp
  nn/losses.cpp
  nn/mlp.cpp
  nn/module.cpp
  nn/norm.cpp
  nn/parameters.cpp
  nn/pass.cpp
  nn/projection.cpp
  nn/relative_bias.cpp
  nn/residual.cpp
  nn/rotary.cpp
  nn/sequence_pooling.cpp
  nn/window_pooling.cpp
  optim/fused_optimizer.cpp
  optim/gradient_sync.cpp
  optim/lbfgs.cpp
  optim/optimizer.cpp
  optim/tensorwise_optimizer.cpp)
set_target_properties(trainyard_backend PROPERTIES DEFINE_SYMBOL "")  # so that both kinds compile alike
cmake_path(SET root NORMALIZE "${CMAKE_CURRENT_SOURCE_DIR}/../..")
target_include_directories(trainyard_backend PUBLIC "$<BUILD_INTERFACE:${root}>")
target_compile_features(trainyard_backend PUBLIC cxx_std_20)
target_link_libraries(trainyard_backend PRIVATE torch OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
target_precompile_headers(trainyard_backend PRIVATE <ATen/core/Tensor.h>)

# PyTorch's wheels keep NCCL beside them.
if(TARGET c10_cuda)
  set(wheel "${TORCH_INSTALL_PREFIX}/../nvidia/nccl")
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS "${wheel}/include")
  find_library(NCCL_LIBRARY NAMES nccl libnccl.so.2 NAMES_PER_DIR HINTS "${wheel}/lib")
  if(NCCL_INCLUDE_DIR AND NCCL_LIBRARY)
    message(STATUS "Ranks on GPUs will use ${NCCL_LIBRARY}")
    target_sources(trainyard_backend PRIVATE kernels/cuda/nccl_all_reduce.cpp)
    target_include_directories(trainyard_backend SYSTEM PRIVATE "${NCCL_INCLUDE_DIR}")
    target_link_libraries(trainyard_backend PRIVATE "${NCCL_LIBRARY}" c10_cuda)
    target_compile_definitions(trainyard_backend PRIVATE TRAINYARD_NCCL)
  endif()
endif()

set(loops attention_loops.cpp attention_portable.cpp causal_head.cpp decoder_loops.cpp quantizing_loops.cpp row_loops.cpp)
list(TRANSFORM loops PREPEND kernels/cpu/)
set_source_files_properties(${loops} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
if(NOT MSVC)
  set(fast -O3 -ffp-contract=fast -fno-math-errno -fno-trapping-math)
  set_source_files_properties(${loops} PROPERTIES COMPILE_OPTIONS "${fast}")
  # With no fused multiply-add, every instruction set rounds alike.
  set(exact -ffp-contract=off)
  set_source_files_properties(kernels/cpu/int8_matrix.cpp kernels/cpu/int8_portable.cpp PROPERTIES
    SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "${fast};${exact}")
endif()

# Each of these is compiled for one instruction set, and is called only where the processor has it.
function(trainyard_gemm_for file)
  target_sources(trainyard_backend PRIVATE ${file})
  set_source_files_properties(${file} PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "${fast};${ARGN}")
endfunction()
if(NOT MSVC AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND
   NOT (CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12))
  target_compile_definitions(trainyard_backend PRIVATE TRAINYARD_X86_GEMM)
  trainyard_gemm_for(kernels/cpu/attention_avx2.cpp -mavx2 -mfma)
  trainyard_gemm_for(kernels/cpu/attention_avx512.cpp -mavx512f)
  trainyard_gemm_for(kernels/cpu/gemm_avx2.cpp -mavx2 -mfma)
  trainyard_gemm_for(kernels/cpu/gemm_avx512.cpp -mavx512f)
  trainyard_gemm_for(kernels/cpu/gemm_avx512_bf16.cpp -mavx512f -mavx512bw -mavx512bf16)
  trainyard_gemm_for(kernels/cpu/int8_avx2.cpp -mavx2 ${exact})
  trainyard_gemm_for(kernels/cpu/int8_avx_vnni.cpp -mavx2 -mavxvnni ${exact})
  trainyard_gemm_for(kernels/cpu/int8_avx512_vnni.cpp -mavx512f -mavx512vnni ${exact})
  trainyard_gemm_for(kernels/cpu/stored_avx2.cpp -mavx2 -mfma -mf16c)
  trainyard_gemm_for(kernels/cpu/stored_avx512.cpp -mavx512f)
endif()

if(standalone)
  add_subdirectory(../../tests/backend tests)
endif()
