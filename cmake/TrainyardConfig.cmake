# Defines Trainyard::core.
enable_language(C)  # for Arrow's and gRPC's own packages
find_package(Torch REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
include("${CMAKE_CURRENT_LIST_DIR}/CoreDependencies.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/TrainyardTargets.cmake")
