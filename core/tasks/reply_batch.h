#pragma once

#include "core/text/chat_format.h"

#include <functional>

namespace trainyard {

struct ReplyRequest {
    TokenIds prompt;
    // What is not given is as in the model's settings.
    std::optional<double> temperature;
    std::optional<double> topP;
    std::optional<std::int64_t> maxNewTokens;
    std::int64_t seed = 0;
    Strings stopTexts;  // besides the model's own
};

struct ReplyEnd {
    bool isFinished = false;  // the model ended it, and not a limit on its length
    std::int64_t newTokens = 0;
};

struct ReplyListener {
    std::function<void(std::string_view)> onText;  // whole characters
    std::function<void(const ReplyEnd&)> onEnd;
    std::function<bool()> isCancelled;  // once it is, the reply is dropped, with no call of onEnd
};

// Replies that a chat model writes together, a token each in every step. They may start and end at any step.
// Use it on the learner's thread, but for `encode`.
class ReplyBatch {
public:
    virtual ~ReplyBatch() = default;

    // With the run's system prompt, unless there is a system message. Throws InputError if the template refuses it.
    virtual TokenIds encode(const Conversation& conversation) const = 0;
    // The most tokens of a prompt and its reply together.
    virtual std::int64_t positions() const = 0;

    virtual bool isEmpty() const = 0;
    // An empty batch has room for any request.
    virtual bool hasRoomFor(const ReplyRequest& request) const = 0;
    // The prompt has to be shorter than `positions`.
    virtual void start(const ReplyRequest& request, ReplyListener listener) = 0;
    // After an exception, the batch cannot be used any more.
    virtual void step() = 0;
};

}
