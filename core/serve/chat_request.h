#pragma once

#include "core/serve/routes.h"

namespace trainyard::serve {

struct ChatRequest {
    ReplyRequest reply;
    bool streams = false;
    bool streamsUsage = false;
};

// From the body of OpenAI's chat completions. Throws Refusal, also for an option that would change the answer and that
// is not supported.
ChatRequest readChatRequest(const Service& service, const std::string& body);

}
