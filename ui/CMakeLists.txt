find_package(QCustomPlot REQUIRED)

add_library(trainyard_ui STATIC
  about.cpp
  application.cpp
  desk.cpp
  main_window.cpp
  recent_work.cpp
  start_page.cpp
  subjects.cpp
  checkpoints/checkpoint_columns.cpp
  checkpoints/checkpoint_panel.cpp
  common/background.cpp
  common/banner.cpp
  common/data_table.cpp
  common/table_model.cpp
  common/theme.cpp
  common/widgets.cpp
  common/writing_table.cpp
  config/config_document.cpp
  config/config_editor.cpp
  config/config_form.cpp
  config/config_keeper.cpp
  config/field_row.cpp
  config/yaml_highlighter.cpp
  experiment/credentials_dialog.cpp
  experiment/experiment_page.cpp
  experiment/federation_actions.cpp
  experiment/preview_pane.cpp
  experiment/sweep_dialog.cpp
  model/analysis_tabs.cpp
  model/answer_view.cpp
  model/confusion_matrix.cpp
  model/model_page.cpp
  model/try_panel.cpp
  plots/curve_plot.cpp
  plots/dashboard.cpp
  plots/figure.cpp
  plots/legend.cpp
  plots/length_plot.cpp
  plots/plot.cpp
  plots/score_plot.cpp
  queue/queue_page.cpp
  queue/queue_panel.cpp
  queue/sweep_panel.cpp
  run/run_follower.cpp
  run/run_page.cpp
  run/samples_panel.cpp
  run/sites_panel.cpp
  run/train_controller.cpp
  run/training_bar.cpp
  runs/notes_dialog.cpp
  runs/run_table.cpp
  runs/runs_page.cpp
  runs/workspace_watcher.cpp)
set_target_properties(trainyard_ui PROPERTIES AUTOMOC ON)
target_link_libraries(trainyard_ui PUBLIC trainyard_core Qt6::Widgets PRIVATE QCustomPlot::QCustomPlot)
target_precompile_headers(trainyard_ui PRIVATE <QtWidgets> <filesystem> <format> <nlohmann/json.hpp>)
file(GLOB icons CONFIGURE_DEPENDS ../resources/icons/*.svg)
qt_add_resources(trainyard_ui icons BASE ../resources FILES ../resources/trainyard.svg ${icons})

# A QCustomPlot built against an older Qt has its own copies of Qt's templates, laid out differently.
# It crashes if the loader hands it ours, so a program must not export them.
if(LINUX)
  target_link_options(trainyard_ui INTERFACE LINKER:--exclude-libs,ALL)
  target_compile_options(trainyard_ui INTERFACE -fvisibility=hidden -fvisibility-inlines-hidden)
endif()
