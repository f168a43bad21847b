#include "core/serve/chat_request.h"

#include <format>
#include <random>

namespace trainyard::serve {
namespace {

// The keys that a completion and each of its chunks start with.
Json completionStart(const Service& service, const char* object) {
    std::random_device random;
    return {{"id", std::format("chatcmpl-{:08x}{:08x}{:08x}", random(), random(), random())},
            {"object", object},
            {"created", secondsSince1970()},
            {"model", service.name}};
}

Json withChoice(Json completion, const char* key, const Json& message, const std::optional<ReplyEnd>& end) {
    const auto reason = end ? Json(end->isFinished ? "stop" : "length") : Json();
    completion["choices"] =
        Json::array({{{"index", 0}, {key, message}, {"logprobs", nullptr}, {"finish_reason", reason}}});
    return completion;
}

Json usageOf(std::int64_t promptTokens, const ReplyEnd& end) {
    return {{"prompt_tokens", promptTokens},
            {"completion_tokens", end.newTokens},
            {"total_tokens", promptTokens + end.newTokens}};
}

struct ChatReply {
    ModelQueue::ReplyReader read;
    ModelQueue::IsAbandoned isAbandoned;
    std::int64_t promptTokens = 0;

    std::string whole(const Json& start) const {
        std::string text;
        for (;;) {
            const auto update = read(isAbandoned);
            text += update.text;
            if (!update.end) continue;
            auto completion = withChoice(start, "message", {{"role", "assistant"}, {"content", text}}, update.end);
            completion["usage"] = usageOf(promptTokens, *update.end);
            return jsonText(completion, -1);
        }
    }

    void stream(const Json& start, bool withUsage, const Sender& send) const {
        const auto sendChunk = [&](const Json& chunk) { return send("data: " + jsonText(chunk, -1) + "\n"); };
        const auto sendDelta = [&](const Json& delta, const std::optional<ReplyEnd>& end) {
            return sendChunk(withChoice(start, "delta", delta, end));
        };
        for (bool isConnected = sendDelta({{"role", "assistant"}, {"content", ""}}, {}); isConnected;) {
            const auto update = read(isAbandoned);
            if (!update.text.empty()) isConnected = sendDelta({{"content", update.text}}, {});
            if (!update.end) continue;
            sendDelta(Json::object(), update.end);
            auto last = start;
            last.update({{"choices", Json::array()}, {"usage", usageOf(promptTokens, *update.end)}});
            if (withUsage) sendChunk(last);
            send("data: [DONE]\n\n");
            return;
        }
    }
};

}

Response answerChat(const Service& service, const Request& request) {
    const auto chat = readChatRequest(service, request.body);
    const ChatReply reply{.read = service.queue.startReply(chat.reply),
                          .isAbandoned = request.isAbandoned,
                          .promptTokens = std::ssize(chat.reply.prompt)};
    if (!chat.streams) return {.json = reply.whole(completionStart(service, "chat.completion"))};
    return {.events = [reply, start = completionStart(service, "chat.completion.chunk"),
                       withUsage = chat.streamsUsage](const Sender& send) {
        try {
            reply.stream(start, withUsage, send);
        } catch (const Refusal& refusal) {
            send("data: " + refusal.json() + "\n");  // the status has been sent, and OpenAI's clients raise this
        }
    }};
}

}
