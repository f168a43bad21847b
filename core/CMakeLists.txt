add_subdirectory(backend)

include(CoreDependencies)

add_library(trainyard_core STATIC
  base/digest.cpp
  base/encoding.cpp
  base/error.cpp
  base/files.cpp
  base/json.cpp
  base/numbers.cpp
  base/platform_posix.cpp
  base/processes_posix.cpp
  base/spreadsheet.cpp
  base/strings.cpp
  base/version.cpp
  cluster/following.cpp
  cluster/group.cpp
  cluster/launching.cpp
  cluster/sharing.cpp
  config/config_file.cpp
  config/drafts.cpp
  config/example.cpp
  config/field_table.cpp
  config/fields.cpp
  config/reference.cpp
  config/values.cpp
  config/yaml_document.cpp
  config/yaml_edit.cpp
  curves/chart.cpp
  curves/history.cpp
  curves/series.cpp
  data/batches.cpp
  data/columns.cpp
  data/dataset.cpp
  data/examples.cpp
  data/label_reader.cpp
  data/labels.cpp
  data/limits.cpp
  data/pairs.cpp
  data/profile.cpp
  data/proposal.cpp
  data/records.cpp
  data/row_texts.cpp
  data/table.cpp
  erniekit/erniekit.cpp
  erniekit/models.cpp
  erniekit/readers.cpp
  erniekit/section.cpp
  erniekit/trainers.cpp
  federation/agent.cpp
  federation/client.cpp
  federation/coordinator.cpp
  federation/credentials.cpp
  federation/name_map.cpp
  federation/parties.cpp
  federation/plain_averaging.cpp
  federation/roster.cpp
  federation/round_book.cpp
  federation/round_files.cpp
  federation/server.cpp
  federation/site.cpp
  federation/terms.cpp
  federation/wire.cpp
  generate/beam_search.cpp
  generate/infilling.cpp
  generate/writer.cpp
  hub/http.cpp
  hub/repository.cpp
  metrics/classification.cpp
  metrics/derived.cpp
  metrics/mistakes.cpp
  metrics/results.cpp
  metrics/text_overlap.cpp
  model/families.cpp
  model/model_source.cpp
  model/paddle_ports.cpp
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
  store/links.cpp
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
  text/word_spacing.cpp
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
  train/memory_check.cpp
  train/monitor.cpp
  train/plan.cpp
  train/previewer.cpp
  train/restoring.cpp
  train/run_identity.cpp
  train/schedules.cpp
  train/scoring.cpp
  train/session.cpp
  train/snapshot.cpp
  train/steps.cpp
  train/task.cpp
  train/trainer.cpp
  train/trainer_state.cpp
  train/training_spec.cpp)
add_library(Trainyard::core ALIAS trainyard_core)

target_link_libraries(trainyard_core
  PUBLIC trainyard_backend nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE Arrow::arrow_shared Parquet::parquet_shared CURL::libcurl ICU::uc ICU::i18n muparser::muparser
          gRPC::grpc++ absl::log_globals protobuf::libprotobuf OpenSSL::Crypto ${CMAKE_DL_LIBS} PkgConfig::SentencePiece yaml-cpp::yaml-cpp)
target_precompile_headers(trainyard_core PRIVATE <filesystem> <format> <nlohmann/json.hpp> <set> <stop_token>)
set_source_files_properties(base/version.cpp PROPERTIES
  COMPILE_DEFINITIONS TRAINYARD_VERSION="${PROJECT_VERSION}" SKIP_PRECOMPILE_HEADERS ON)

include(EmbedFiles)
set(example "${PROJECT_SOURCE_DIR}/resources/example")
trainyard_embed_files("${CMAKE_CURRENT_BINARY_DIR}/generated/example_files.h" exampleFiles
  "${example}/example.yaml" "${example}/train.csv" "${example}/test.csv"
  "${example}/example-generation.yaml" "${example}/orders.csv")
target_include_directories(trainyard_core SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")

set(maps "${PROJECT_SOURCE_DIR}/resources/name_maps")
trainyard_embed_files("${CMAKE_CURRENT_BINARY_DIR}/generated/name_maps.h" builtInNameMaps
  "${maps}/megatron.json" "${maps}/mindspore.json")

set(proto "${CMAKE_CURRENT_SOURCE_DIR}/federation/federation.proto")
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
set(protocol "${generated}/federation.pb.cc" "${generated}/federation.grpc.pb.cc")
add_custom_command(OUTPUT ${protocol} DEPENDS "${proto}" VERBATIM
  COMMAND protobuf::protoc "-I${CMAKE_CURRENT_SOURCE_DIR}/federation" "--cpp_out=${generated}" "--grpc_out=${generated}"
          "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>" "${proto}")
target_sources(trainyard_core PRIVATE ${protocol})
set_source_files_properties(${protocol} PROPERTIES COMPILE_OPTIONS -w SKIP_PRECOMPILE_HEADERS ON)

# Abseil's headers have to be read as its library was built, which is without assertions.
set_source_files_properties(${protocol} federation/agent.cpp federation/client.cpp federation/server.cpp federation/wire.cpp
  PROPERTIES COMPILE_DEFINITIONS NDEBUG SKIP_PRECOMPILE_HEADERS ON)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)
if(MPI_FOUND)
  add_library(trainyard_mpi MODULE cluster/mpi_group.cpp)
  target_include_directories(trainyard_mpi PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(trainyard_mpi PRIVATE MPI::MPI_CXX)
  set_target_properties(trainyard_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  add_dependencies(trainyard_core trainyard_mpi)
endif()
