cmake_minimum_required(VERSION 3.25)
project(Trainyard VERSION 0.1.0 LANGUAGES C CXX)

option(TRAINYARD_BUILD_APP "Build the trainyard program, which needs Qt" ${PROJECT_IS_TOP_LEVEL})
option(TRAINYARD_BUILD_TESTS "Build the tests and examples" ${TRAINYARD_BUILD_APP})

include(cmake/CompilerSettings.cmake)
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")

add_subdirectory(core)

if(TRAINYARD_BUILD_APP)
  find_package(Qt6 6.5 REQUIRED COMPONENTS Widgets PrintSupport)
  add_subdirectory(ui)
  add_subdirectory(app)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(GNUInstallDirs)
  include(packaging/InstallLibrary.cmake)
  if(TRAINYARD_BUILD_APP)
    include(packaging/InstallProgram.cmake)
    include(packaging/Packages.cmake)
  endif()
endif()

if(TRAINYARD_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
