#pragma once

#include "core/tasks/embedding/head.h"
#include "core/tasks/task_export.h"

namespace trainyard {

struct EmbeddingUse {
    std::string queryPrompt;
    std::string documentPrompt;
    std::int64_t maxLength = 0;
    std::int64_t size = 0;         // that the vectors are cut to
    bool normalizesAgain = false;  // after that
};

// The head and the tokenizer have to outlive the result.
std::shared_ptr<const TaskExport> makeEmbeddingExport(const EmbeddingHead& head, const Tokenizer& tokenizer,
                                                      EmbeddingUse use);

}
