find_package(QCustomPlot REQUIRED)

add_library(trainyard_ui STATIC
  application.cpp
  main_window.cpp
  recent_work.cpp
  start_page.cpp
  subjects.cpp
  workbench.cpp
  checkpoints/checkpoint_model.cpp
  checkpoints/checkpoint_panel.cpp
  checkpoints/try_panel.cpp
  common/background.cpp
  common/banner.cpp
  common/widgets.cpp
  config/config_document.cpp
  config/config_editor.cpp
  config/config_form.cpp
  config/field_row.cpp
  run/curve_plot.cpp
  run/curves.cpp
  run/run_follower.cpp
  run/status_strip.cpp
  run/train_controller.cpp)
set_target_properties(trainyard_ui PROPERTIES AUTOMOC ON)
target_link_libraries(trainyard_ui PUBLIC trainyard_core Qt6::Widgets PRIVATE QCustomPlot::QCustomPlot)
target_precompile_headers(trainyard_ui PRIVATE <QtWidgets> <nlohmann/json.hpp>)
qt_add_resources(trainyard_ui icons BASE ../resources FILES ../resources/trainyard.svg)

# A QCustomPlot built against an older Qt has its own copies of Qt's templates, laid out differently.
# It crashes if the loader hands it ours, so a program must not export them.
if(LINUX)
  target_link_options(trainyard_ui INTERFACE LINKER:--exclude-libs,ALL)
  target_compile_options(trainyard_ui INTERFACE -fvisibility=hidden -fvisibility-inlines-hidden)
endif()
