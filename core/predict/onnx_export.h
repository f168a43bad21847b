#pragma once

#include "core/predict/quantized_score.h"

namespace trainyard {

inline constexpr const char* onnxFileName = "model.onnx";

struct OnnxOptions {
    bool int8 = false;
    std::filesystem::path scoredData;  // for int8: a labelled file, in place of the run's validation rows
};

struct OnnxExport {
    std::filesystem::path file;
    std::optional<QuantizedScore> score;
    Strings warnings;
};

// Writes an encoder with its head to a new or empty folder: model.onnx, config.json, the tokenizer and a model card.
// A failure or a stop leaves no folder. Throws InputError or Stopped.
OnnxExport exportOnnx(LoadedModel& model, const std::filesystem::path& folder, const OnnxOptions& options = {},
                      const Watcher& watcher = {});

}
