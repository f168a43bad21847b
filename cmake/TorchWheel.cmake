# Defines the target `torch` from the folder `torch` of PyTorch's wheel, named by TRAINYARD_TORCH_WHEEL. The wheel's own
# CMake package would ask for the CUDA toolkit and a recent CMake, and nothing here is compiled for the GPU.
set(wheel "${TRAINYARD_TORCH_WHEEL}")
if(NOT EXISTS "${wheel}/lib/libtorch_cpu.so")
  message(FATAL_ERROR "TRAINYARD_TORCH_WHEEL is ${wheel}, which is not the folder `torch` of PyTorch's wheel")
endif()

add_library(torch INTERFACE IMPORTED GLOBAL)
target_include_directories(torch INTERFACE "${wheel}/include" "${wheel}/include/torch/csrc/api/include")
# The wheel exports a part of an older C++ library, whose std::filesystem::remove_all crashes. So ours has to come first.
target_link_libraries(torch INTERFACE -Wl,-lstdc++ "${wheel}/lib/libtorch_cpu.so" "${wheel}/lib/libc10.so")
if(EXISTS "${wheel}/lib/libtorch_cuda.so")
  # Nothing calls it by name: it registers its kernels when it is loaded.
  target_link_libraries(torch INTERFACE "-Wl,--push-state,--no-as-needed,${wheel}/lib/libtorch_cuda.so,--pop-state")
  # Only the code for NCCL needs CUDA's headers. The packages that come with the wheel have all but libcu++.
  file(GLOB toolkit "${wheel}/../nvidia/cu[0-9]*")
  file(GLOB runtime "${toolkit}/lib/libcudart.so.*")
  set(compilerHeaders "${wheel}/../triton/backends/nvidia/include")
  find_path(LIBCUXX_INCLUDE_DIR nv/target HINTS "${toolkit}/include")
  if(NOT runtime OR NOT EXISTS "${compilerHeaders}/crt" OR NOT LIBCUXX_INCLUDE_DIR)
    message(STATUS "Ranks on GPUs will use MPI. For NCCL: pip install nvidia-cuda-cccl")
  else()
    add_library(c10_cuda INTERFACE IMPORTED GLOBAL)
    target_include_directories(c10_cuda INTERFACE "${toolkit}/include" "${compilerHeaders}" "${LIBCUXX_INCLUDE_DIR}")
    target_link_libraries(c10_cuda INTERFACE "${wheel}/lib/libc10_cuda.so" "${runtime}")
  endif()
endif()
set(TORCH_INSTALL_PREFIX "${wheel}")
