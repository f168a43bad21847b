# The component "library": core as a CMake package.
include(CMakePackageConfigHelpers)

set_target_properties(trainyard_core PROPERTIES EXPORT_NAME core)
set_target_properties(trainyard_public_backend PROPERTIES EXPORT_NAME backend)
set_target_properties(trainyard_internal PROPERTIES EXPORT_NAME internal)
set_target_properties(trainyard_backend PROPERTIES EXPORT_NAME internal_backend)
install(TARGETS trainyard_core trainyard_public_backend trainyard_internal trainyard_backend
  EXPORT TrainyardTargets COMPONENT library INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/trainyard")
if(TARGET trainyard_mpi)
  install(TARGETS trainyard_mpi DESTINATION lib/trainyard COMPONENT library)
endif()

install(DIRECTORY "${PROJECT_BINARY_DIR}/include/core" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/trainyard"
  COMPONENT library FILES_MATCHING PATTERN "*.h")
install(FILES core/federation/federation.proto DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/trainyard/core/federation"
  COMPONENT library)

set(package "${CMAKE_INSTALL_LIBDIR}/cmake/Trainyard")
install(EXPORT TrainyardTargets NAMESPACE Trainyard:: DESTINATION "${package}" COMPONENT library)
write_basic_package_version_file(TrainyardConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/TrainyardConfig.cmake.in package/TrainyardConfig.cmake @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/package/TrainyardConfig.cmake" cmake/CoreDependencies.cmake
  "${PROJECT_BINARY_DIR}/TrainyardConfigVersion.cmake" DESTINATION "${package}" COMPONENT library)
