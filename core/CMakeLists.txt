add_subdirectory(backend)

find_package(Arrow REQUIRED)
find_package(Parquet REQUIRED)
find_package(CURL REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(muparser REQUIRED)
find_package(nlohmann_json REQUIRED GLOBAL)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SentencePiece REQUIRED IMPORTED_TARGET sentencepiece)

add_library(trainyard_core STATIC
  base/digest.cpp
  base/error.cpp
  base/files.cpp
  base/json.cpp
  base/numbers.cpp
  base/platform_posix.cpp
  base/spreadsheet.cpp
  base/strings.cpp
  base/version.cpp
  config/config_file.cpp
  config/drafts.cpp
  config/example.cpp
  config/fields.cpp
  config/reference.cpp
  config/values.cpp
  config/yaml_edit.cpp
  curves/chart.cpp
  curves/history.cpp
  curves/series.cpp
  data/batches.cpp
  data/columns.cpp
  data/dataset.cpp
  data/examples.cpp
  data/labels.cpp
  data/profile.cpp
  data/proposal.cpp
  data/records.cpp
  data/table.cpp
  hub/http.cpp
  hub/repository.cpp
  metrics/classification.cpp
  metrics/derived.cpp
  metrics/mistakes.cpp
  metrics/results.cpp
  model/families.cpp
  model/model_source.cpp
  model/pickle.cpp
  model/safetensors.cpp
  model/saving.cpp
  model/torch_file.cpp
  model/weights.cpp
  predict/held_out.cpp
  predict/prediction_files.cpp
  predict/predictor.cpp
  store/checkpoints.cpp
  store/comparison.cpp
  store/events.cpp
  store/foreign_checkpoints.cpp
  store/retention.cpp
  store/run_info.cpp
  store/run_notes.cpp
  store/run_writer.cpp
  store/workspace.cpp
  sweep/queue.cpp
  sweep/sweep.cpp
  text/byte_pair.cpp
  text/learned_vocabulary.cpp
  text/tokenizer.cpp
  text/tokenizer_files.cpp
  text/unigram.cpp
  text/wordpiece.cpp
  train/briefing.cpp
  train/callbacks/checkpointing.cpp
  train/callbacks/early_stopping.cpp
  train/callbacks/reporting.cpp
  train/callbacks/steering.cpp
  train/checkpoint_store.cpp
  train/compute.cpp
  train/evaluation.cpp
  train/forecast.cpp
  train/monitor.cpp
  train/plan.cpp
  train/previewer.cpp
  train/run_identity.cpp
  train/schedules.cpp
  train/scoring.cpp
  train/session.cpp
  train/snapshot.cpp
  train/steps.cpp
  train/trainer.cpp
  train/trainer_state.cpp
  train/training_spec.cpp)
add_library(Trainyard::core ALIAS trainyard_core)

target_link_libraries(trainyard_core
  PUBLIC trainyard_backend nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE Arrow::arrow_shared Parquet::parquet_shared CURL::libcurl ICU::uc ICU::i18n muparser::muparser
          OpenSSL::Crypto PkgConfig::SentencePiece yaml-cpp::yaml-cpp)
target_precompile_headers(trainyard_core PRIVATE <filesystem> <format> <nlohmann/json.hpp> <set> <stop_token>)
set_source_files_properties(base/version.cpp PROPERTIES
  COMPILE_DEFINITIONS TRAINYARD_VERSION="${PROJECT_VERSION}" SKIP_PRECOMPILE_HEADERS ON)

include(EmbedFiles)
set(example "${PROJECT_SOURCE_DIR}/resources/example")
trainyard_embed_files("${CMAKE_CURRENT_BINARY_DIR}/generated/example_files.h" exampleFiles
  "${example}/example.yaml" "${example}/train.csv" "${example}/test.csv")
target_include_directories(trainyard_core SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
