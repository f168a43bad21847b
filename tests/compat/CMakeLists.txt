# Programs written against 0.1.0. They stand for users' code, so a change to core must not need a change to them.
add_executable(released_programs all_headers.cpp federation.cpp main.cpp renamed.cpp training.cpp)
target_link_libraries(released_programs PRIVATE Trainyard::core)
target_compile_options(released_programs PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
# What each file includes is part of the test.
set_source_files_properties(all_headers.cpp federation.cpp main.cpp renamed.cpp training.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
foreach(program federation renamed training)
  add_test(NAME released_${program} COMMAND released_programs ${program} "${CMAKE_CURRENT_BINARY_DIR}/${program}")
  set_tests_properties(released_${program} PROPERTIES TIMEOUT 900
    ENVIRONMENT "HF_HUB_OFFLINE=1;XDG_DATA_HOME=${CMAKE_CURRENT_BINARY_DIR}/${program}")
endforeach()

add_test(NAME public_headers COMMAND "${CMAKE_COMMAND}" "-Dcompiler=${CMAKE_CXX_COMPILER}"
  "-Dwork=${CMAKE_CURRENT_BINARY_DIR}/public_headers" -P "${CMAKE_CURRENT_SOURCE_DIR}/public_headers.cmake")
