#pragma once

#include "core/tasks/chat/predictor.h"
#include "core/tasks/task_export.h"

namespace trainyard {

// The predictor has to outlive the result.
std::shared_ptr<const TaskExport> makeChatExport(const ChatPredictor& predictor);

}
