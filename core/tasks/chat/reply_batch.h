#pragma once

#include "core/tasks/chat/predictor.h"
#include "core/tasks/reply_batch.h"

namespace trainyard {

// Both have to outlive the result.
std::shared_ptr<ReplyBatch> makeReplyBatch(const ChatPredictor& predictor, Learner& learner);

}
