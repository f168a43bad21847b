#pragma once

#include "core/serve/model_queue.h"

// What each route answers. They are called on many threads at once, and throw Refusal.
namespace trainyard::serve {

// A loaded model, as its routes see it. Only the queue may run it.
struct Service {
    const LoadedModel& model;
    ModelQueue& queue;
    Limits limits;
    std::string name;
    std::optional<double> leastConfidence;
    bool needsToken = false;
    std::int64_t startTime = 0;  // in seconds since 1970
    std::size_t vectorSize = 0;  // of an embedding model

    bool embeds() const { return vectorSize > 0; }
    bool chats() const { return queue.chat() != nullptr; }
    // An embedding model compares a pair, and a model from elsewhere does not record whether it was trained on pairs.
    bool takesPairsToo() const {
        return model.textsToPredict() == 1 && (embeds() || (model.info().folder.empty() && !chats()));
    }
};

inline constexpr std::string_view chatExample = R"({"messages": [{"role": "user", "content": "Hello"}]})";
// A body for /predict that suits the model.
std::string predictExample(const LoadedModel& model);
Response answerPredict(const Service& service, const Request& request);
Response answerEmbeddings(const Service& service, const Request& request);
Response answerChat(const Service& service, const Request& request);
// An OpenAPI document, of the routes that this model has.
Json openApiOf(const Service& service);

// A vector as a JSON list, with the digits that `predict` prints.
std::string vectorJson(std::span<const float> numbers);
std::int64_t secondsSince1970();

}
