# The component "library": core as a CMake package.
include(CMakePackageConfigHelpers)

set_target_properties(trainyard_core PROPERTIES EXPORT_NAME core)
set_target_properties(trainyard_backend PROPERTIES EXPORT_NAME backend)
install(TARGETS trainyard_core trainyard_backend EXPORT TrainyardTargets COMPONENT library
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/trainyard")
if(TARGET trainyard_mpi)
  install(TARGETS trainyard_mpi DESTINATION lib/trainyard COMPONENT library)
endif()

# Left out are the headers that need LibTorch or gRPC, which a user of core is spared.
install(DIRECTORY "${PROJECT_SOURCE_DIR}/core" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/trainyard" COMPONENT library
  FILES_MATCHING PATTERN "*.h" PATTERN "*.proto"
  PATTERN backend EXCLUDE PATTERN wire.h EXCLUDE)
foreach(header device.h learner.h)
  install(FILES "${PROJECT_SOURCE_DIR}/core/backend/${header}" COMPONENT library
    DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/trainyard/core/backend")
endforeach()

install(FILES core/backend/kernels/dropout.h COMPONENT library
  DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/trainyard/core/backend/kernels")

set(package "${CMAKE_INSTALL_LIBDIR}/cmake/Trainyard")
install(EXPORT TrainyardTargets NAMESPACE Trainyard:: DESTINATION "${package}" COMPONENT library)
write_basic_package_version_file(TrainyardConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/TrainyardConfig.cmake cmake/CoreDependencies.cmake "${PROJECT_BINARY_DIR}/TrainyardConfigVersion.cmake"
  DESTINATION "${package}" COMPONENT library)
