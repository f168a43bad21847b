# The library and the include tree that other projects use: core, with the names of 0.1.0 added back.
set(tree "${PROJECT_BINARY_DIR}/include")
set(generator "${PROJECT_SOURCE_DIR}/cmake/GeneratePublicHeaders.cmake")
set(generate "${CMAKE_COMMAND}" "-Dsource=${PROJECT_SOURCE_DIR}" "-Dtree=${tree}" -P "${generator}")

# The first run tells which files the tree has. The build keeps them up to date, and configures again if the list changes.
execute_process(COMMAND ${generate} COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${tree}.txt")
file(STRINGS "${tree}.txt" headers)
list(TRANSFORM headers PREPEND "${tree}/")
file(GLOB_RECURSE inputs CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/core/*.h")
add_custom_command(OUTPUT headers.stamp BYPRODUCTS ${headers}
  COMMAND ${generate}
  COMMAND "${CMAKE_COMMAND}" -E touch headers.stamp
  DEPENDS ${inputs} "${generator}" ../api_headers.txt released_headers.txt renamed_members.txt
  COMMENT "Generating the public headers" VERBATIM)
add_custom_target(trainyard_public_headers DEPENDS headers.stamp)
add_dependencies(trainyard_generated trainyard_public_headers)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# makePlan fills in the released members of Plan, so that one file is part of trainyard_internal.
list(FILTER sources EXCLUDE REGEX "released_plan.cpp$")
add_library(trainyard_core STATIC ${sources})
add_library(Trainyard::core ALIAS trainyard_core)
add_dependencies(trainyard_core trainyard_public_headers)
target_compile_features(trainyard_core PUBLIC cxx_std_20)
# Adapters find the public headers first, and the others through trainyard_internal. Users find only the public ones.
target_include_directories(trainyard_core PUBLIC "$<BUILD_INTERFACE:${tree}>")
target_link_libraries(trainyard_core PUBLIC nlohmann_json::nlohmann_json Threads::Threads PRIVATE trainyard_internal)

# The backend's released headers need the adapters too.
add_library(trainyard_public_backend INTERFACE)
add_library(Trainyard::backend ALIAS trainyard_public_backend)
target_link_libraries(trainyard_public_backend INTERFACE trainyard_core)
