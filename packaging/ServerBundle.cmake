# The archive for a GPU server: the program with its libraries, but only the backend's sources, since that has to be
# compiled against the server's own PyTorch.
cmake_path(GET HTTPLIB_INCLUDE_DIR PARENT_PATH libraryPrefix)  # all libraries come from one environment
install(CODE "
  set(environmentPrefix \"${libraryPrefix}\")
  set(version \"${PROJECT_VERSION}\")
  include(\"${CMAKE_CURRENT_LIST_DIR}/Bundle.cmake\")"
  COMPONENT bundle EXCLUDE_FROM_ALL)
set(inBundle COMPONENT bundle EXCLUDE_FROM_ALL)
install(PROGRAMS packaging/server/build.sh packaging/server/check.sh DESTINATION . ${inBundle})
install(DIRECTORY core/backend core/tensor DESTINATION source/core ${inBundle})
install(DIRECTORY tests/backend tests/gpu DESTINATION source/tests ${inBundle} PATTERN __pycache__ EXCLUDE)
install(FILES core/base/hash.h DESTINATION source/core/base ${inBundle})
install(FILES core/comm/group.h core/comm/peers.h DESTINATION source/core/comm ${inBundle})
install(FILES cmake/CompilerSettings.cmake cmake/TorchWheel.cmake DESTINATION source/cmake ${inBundle})

set(CPACK_GENERATOR TXZ)
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};Trainyard;program;/" "${PROJECT_BINARY_DIR};Trainyard;bundle;/")
set(CPACK_MONOLITHIC_INSTALL ON)
set(CPACK_PACKAGE_FILE_NAME "trainyard-${PROJECT_VERSION}-gpu-server")
set(CPACK_PACKAGE_CHECKSUM SHA256)
set(CPACK_THREADS 0)
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
