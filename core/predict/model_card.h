#pragma once

#include "core/predict/card_facts.h"
#include "core/predict/quantized_score.h"
#include "core/tasks/task_export.h"

namespace trainyard {

inline constexpr const char* modelCardFileName = "README.md";

struct CardRequest {
    std::filesystem::path target;  // of the export, whose name is the card's title
    SnippetSetup setup;
    const OnnxGraph* graph = nullptr;
    std::optional<QuantizedScore> quantized;
    bool baseIsFolder = false;  // of an adapter
    std::string ggufPrecision;
    std::string ggufCommand;  // for a shell in the file's folder
};

// An export's description in Markdown, with the metadata that the Hugging Face hub reads. It quotes no row of the data.
std::string modelCard(const LoadedModel& model, const CardFacts& facts, const CardRequest& request);

}
