#pragma once

#include "core/predict/int8_score.h"
#include "core/tasks/task_export.h"

namespace trainyard {

inline constexpr const char* modelCardFileName = "README.md";

struct CardRequest {
    std::filesystem::path target;  // of the export, whose name is the card's title
    SnippetSetup setup;
    const OnnxGraph* graph = nullptr;
    std::optional<Int8Score> int8;
    std::string ggufPrecision;
    std::string ggufCommand;  // for a shell in the file's folder
};

// An export's description in Markdown, with the metadata that the Hugging Face hub reads. It quotes no row of the data.
// It asks the hub for the base model's licence, if the cache lacks it. Throws Stopped.
std::string modelCard(const LoadedModel& model, const CardRequest& request, const Watcher& watcher = {});

}
