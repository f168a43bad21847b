#include "core/serve/chat_request.h"

#include "core/base/numbers.h"
#include "core/serve/request_json.h"

#include <format>
#include <random>

namespace trainyard::serve {
namespace {

Refusal unsupported(const std::string& what) {
    return {Status::BadRequest, "unsupported", std::format("This server does not support {}.", what)};
}

// Clients send many of these with the value that turns them off.
void checkOptionsAreSupported(const RequestJson& body) {
    static const std::map<std::string, RequestJson> neutralValues{{"audio", nullptr},
                                                                  {"frequency_penalty", 0},
                                                                  {"functions", RequestJson::array()},
                                                                  {"logit_bias", RequestJson::object()},
                                                                  {"logprobs", false},
                                                                  {"min_p", 0},
                                                                  {"modalities", RequestJson::array({"text"})},
                                                                  {"n", 1},
                                                                  {"presence_penalty", 0},
                                                                  {"repetition_penalty", 1},
                                                                  {"response_format", {{"type", "text"}}},
                                                                  {"tools", RequestJson::array()},
                                                                  {"top_logprobs", 0}};
    for (const auto& [key, value] : neutralValues)
        if (const auto given = body.find(key); given != body.end() && !given->is_null() && *given != value)
            throw unsupported(value.is_null() ? key : std::format("{} other than {}", key, value.dump()));
    if (optionalMember<double>(body, "top_k").value_or(0) > 0) throw unsupported("top_k");
    if (const auto choice = body.value("tool_choice", RequestJson());
        !choice.is_null() && choice != "none" && choice != "auto")
        throw unsupported("tool calls");
    if (const auto options = body.value("stream_options", RequestJson()); !options.is_null() && !options.is_object())
        throw badRequest(R"(stream_options has to be an object, such as {"include_usage": true})");
}

std::string contentOf(const RequestJson& message, const std::string& name) {
    const auto content = message.find("content");
    if (content != message.end() && content->is_string()) return content->get<std::string>();
    if (content == message.end() || !content->is_array()) throw badRequest(name + " needs a text in content.");
    std::string text;
    for (const auto& part : *content) {
        const auto piece = optionalMember<std::string>(part, "text");
        if (!piece || optionalMember<std::string>(part, "type") != "text") throw unsupported("parts other than text");
        text += *piece;
    }
    return text;
}

Conversation conversationIn(const RequestJson& body, const Limits& limits) {
    Conversation conversation;
    std::size_t bytes = 0;
    const auto messages = inputsIn(body, "messages", chatExample, limits);
    for (const auto& message : messages) {
        const auto name = std::format("messages[{}]", conversation.size());
        auto role = optionalMember<std::string>(message, "role").value_or("");
        if (role == "developer") role = "system";
        if (role == "tool" || role == "function" || (message.contains("tool_calls") && !message["tool_calls"].empty()))
            throw unsupported("tool calls");
        if (role != "system" && role != "user" && role != "assistant")
            throw badRequest(std::format("{} needs the role system, user or assistant, as in {}", name, chatExample));
        bytes += conversation.emplace_back(ChatMessage{role, contentOf(message, name)}).content.size();
    }
    if (std::ranges::count(conversation, "user", &ChatMessage::role) == 0)
        throw badRequest("messages needs at least one with the role user.");
    if (conversation.back().role == "assistant")
        throw unsupported("going on with an answer, so the last message may not be the assistant's");
    checkTextSize(bytes, "The conversation", limits);
    return conversation;
}

Strings stopTextsIn(const RequestJson& body) {
    constexpr std::size_t mostTexts = 16;
    constexpr std::size_t mostBytes = 256;
    const bool isOne = body.contains("stop") && body["stop"].is_string();
    auto texts =
        isOne ? Strings{body["stop"].get<std::string>()} : optionalMember<Strings>(body, "stop").value_or(Strings());
    std::erase(texts, "");
    if (texts.size() > mostTexts ||
        std::ranges::any_of(texts, [](const auto& text) { return text.size() > mostBytes; }))
        throw badRequest(std::format("stop may have up to {} texts of up to {} bytes.", mostTexts, mostBytes));
    return texts;
}

std::optional<std::int64_t> mostNewTokensIn(const RequestJson& body) {
    for (const auto* key : {"max_completion_tokens", "max_tokens"}) {
        const auto most = optionalMember<std::int64_t>(body, key);
        if (most && *most < 1) throw badRequest(std::format("{} has to be 1 or more.", key));
        if (most) return most;
    }
    return std::nullopt;
}

}

ChatRequest readChatRequest(const Service& service, const std::string& body) {
    const auto json = parseBody(body, chatExample);
    checkOptionsAreSupported(json);
    const auto seed = optionalMember<std::int64_t>(json, "seed");
    ChatRequest request{.reply = {.temperature = numberMember(json, "temperature", 0, 2),
                                  .topP = numberMember(json, "top_p", 0, 1),
                                  .maxNewTokens = mostNewTokensIn(json),
                                  .seed = seed ? *seed : std::random_device()(),
                                  .stopTexts = stopTextsIn(json)},
                        .streams = optionalMember<bool>(json, "stream").value_or(false),
                        .streamsUsage = json.contains("stream_options") &&
                                        optionalMember<bool>(json["stream_options"], "include_usage").value_or(false)};

    const auto& chat = *service.queue.chat();
    request.reply.prompt = chat.encode(conversationIn(json, service.limits));
    if (const auto tokens = std::ssize(request.reply.prompt); tokens >= chat.positions())
        throw Refusal(Status::BadRequest, "context_length_exceeded",
                      std::format("The messages make {} tokens, and the model takes at most {} with its answer. Leave "
                                  "out the oldest ones.",
                                  formatCount(tokens), formatCount(chat.positions())));
    return request;
}

}
