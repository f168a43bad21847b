#pragma once

#include "core/train/plan.h"

// Which model a run starts from. `task` is never auto.
namespace trainyard {

inline constexpr std::string_view multilingualDecoderName = "Qwen/Qwen2.5-0.5B-Instruct";

// The pretrained model that the task starts from by default.
std::string defaultBaseOf(const std::string& task);
// model.base, or that default if the user has set none.
std::string baseFor(const Config& config, const std::string& task);

// `config` has its task resolved, and gets its base resolved. A decoder's weights are not downloaded yet.
// Throws InputError if the model is not of the kind that the task needs.
ModelSource openBaseModel(Config& config, const Examples& rows, const Watcher& watcher, const PlanOptions& options);

// What scratch/tiny's tokenizer is made of, for PlanOptions::vocabulary.
std::string scratchVocabulary(const std::string& task, const Examples& rows, std::string_view alsoFrom = {});
// All the texts of the rows, after `alsoFrom`.
std::vector<std::string_view> vocabularyTexts(const Examples& rows, std::string_view alsoFrom);

}
