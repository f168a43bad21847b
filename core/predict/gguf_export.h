#pragma once

#include "core/predict/quantized_score.h"

// A chat model as one GGUF file, for llama.cpp and Ollama.
namespace trainyard {

// "f16", "q8_0" and "q4_k_m", from the largest file to the smallest.
const Strings& ggufPrecisions();

// Whether it is a decoder. Its tokenizer may still be refused.
bool exportsToGguf(const LoadedModel& model);

struct GgufOptions {
    std::string precision = "f16";     // one of ggufPrecisions()
    std::filesystem::path scoredData;  // if it is quantized: a labelled file, in place of the run's validation rows
};

struct GgufExport {
    std::filesystem::path file;
    std::filesystem::path modelfile;  // Modelfile, or NAME.Modelfile if another has that name
    std::string chatCommand;          // for a shell: llama-cli, with the run's sampling
    Strings warnings;
    std::filesystem::path card;  // NAME.gguf.md
    std::optional<QuantizedScore> score;
};

// Writes the model, with any adapter merged in, to a new file, with a Modelfile and a model card beside it. Nothing is
// overwritten, and a failure or a stop leaves no file. Throws InputError or Stopped.
GgufExport exportGguf(LoadedModel& model, const std::filesystem::path& file, const GgufOptions& options = {},
                      const Watcher& watcher = {});

}
