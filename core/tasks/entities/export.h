#pragma once

#include "core/tasks/task_export.h"
#include "core/text/tokenizer.h"

namespace trainyard {

// `tags` are the names of the head's outputs.
std::shared_ptr<const TaskExport> makeEntityExport(const Strings& tags, const Tokenizer& tokenizer,
                                                   std::int64_t maxLength);

}
