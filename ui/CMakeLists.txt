find_package(QCustomPlot REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)  # moc needs the headers that have no .cpp
add_library(trainyard_ui STATIC ${sources})
set_target_properties(trainyard_ui PROPERTIES AUTOMOC ON)
target_link_libraries(trainyard_ui PUBLIC trainyard_internal Qt6::Widgets PRIVATE QCustomPlot::QCustomPlot)
target_precompile_headers(trainyard_ui PRIVATE ../core/base/format_instantiation.h
  <QtWidgets> <filesystem> <nlohmann/json.hpp>)
file(GLOB icons CONFIGURE_DEPENDS ../resources/icons/*.svg)
qt_add_resources(trainyard_ui icons BASE ../resources FILES ../resources/trainyard.svg ${icons})
# Qt obeys a qt.conf among the resources, so this one is wrapped in a file that qt_folders.cpp registers only if need be.
qt_add_binary_resources(trainyard_qt_conf ../resources/fixed_prefix/qt_conf.qrc DESTINATION "${CMAKE_CURRENT_BINARY_DIR}/qt_conf.rcc")
set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/qt_conf.rcc" PROPERTIES GENERATED ON)
qt_add_resources(trainyard_ui wrapped BASE "${CMAKE_CURRENT_BINARY_DIR}" FILES "${CMAKE_CURRENT_BINARY_DIR}/qt_conf.rcc")

# The manual, with the sources that it links to. It is an object of its own, so an edit costs one short compile and a link.
file(GLOB pages CONFIGURE_DEPENDS ../docs/*.md ../docs/images/*.png)
qt_add_resources(trainyard_ui manual PREFIX /manual BASE .. FILES ../README.md ${pages}
  ../core/federation/federation.proto ../examples/custom_callback.cpp ../examples/federation/python_site.py
  ../examples/library/CMakeLists.txt ../docs/samples/tickets.csv)

# A QCustomPlot built against an older Qt has its own copies of Qt's templates, laid out differently.
# It crashes if the loader hands it ours, so a program must not export them.
if(LINUX)
  target_link_options(trainyard_ui INTERFACE LINKER:--exclude-libs,ALL
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/qt_containers.map")
  target_compile_options(trainyard_ui INTERFACE -fvisibility=hidden -fvisibility-inlines-hidden)
endif()
