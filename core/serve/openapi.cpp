#include "core/base/version.h"
#include "core/predict/input_columns.h"
#include "core/serve/routes.h"
#include "core/tasks/task_export.h"

#include <format>

namespace trainyard::serve {
namespace {

Json typed(const char* type, const std::string& description = "") {
    Json schema{{"type", type}};
    if (!description.empty()) schema["description"] = description;
    return schema;
}

Json listSchema(const Json& items, std::size_t most = 0) {
    Json schema{{"type", "array"}, {"items", items}};
    if (most > 0) schema["maxItems"] = most;
    return schema;
}

Json objectSchema(const Json& properties, const Strings& required = {}) {
    Json schema{{"type", "object"}, {"properties", properties}};
    if (!required.empty()) schema["required"] = required;
    return schema;
}

Json choiceSchema(const Strings& words, const std::string& description = "") {
    auto schema = typed("string", description);
    schema["enum"] = words;
    return schema;
}

Json eitherSchema(const std::vector<Json>& schemas) { return {{"anyOf", schemas}}; }

Json jsonContent(const Json& schema) { return {{"application/json", {{"schema", schema}}}}; }

Json inputTypeSchema() { return choiceSchema({"query", "document"}, "Which of the model's prompts the texts get"); }

class OpenApi {
public:
    explicit OpenApi(const Service& service) : m_service(service), m_limits(service.limits) {}

    Json document() const {
        const auto task = m_service.model.predictor().exportDetails();
        Json json{{"openapi", "3.1.0"},
                  {"info",
                   {{"title", m_service.name},
                    {"version", version()},
                    {"description", task ? std::format("This model {}.", task->purpose()) : ""}}},
                  {"paths", {{"/health", {{"get", health()}}}, {"/v1/models", {{"get", models()}}}}}};
        auto& paths = json["paths"];
        paths["/predict"]["post"] = predict(task ? task->answerSchemas() : Json::object());
        if (m_service.embeds()) paths["/v1/embeddings"]["post"] = embeddings();
        if (m_service.chats()) paths["/v1/chat/completions"]["post"] = chatCompletions();
        const auto error =
            objectSchema({{"message", typed("string")}, {"type", typed("string")}, {"code", typed("string")}});
        json["components"]["schemas"]["Error"] = objectSchema({{"error", error}}, {"error"});
        if (m_service.needsToken) {
            json["components"]["securitySchemes"]["token"] = {{"type", "http"}, {"scheme", "bearer"}};
            json["security"] = Json::array({{{"token", Json::array()}}});
        }
        return json;
    }

private:
    Json operation(const char* id, const char* summary, const Json& answer, const Json& body = {}) const {
        Json json{{"operationId", id}, {"summary", summary}};
        if (!body.is_null()) json["requestBody"] = {{"required", true}, {"content", jsonContent(body)}};
        auto& responses = json["responses"];
        responses["200"] = {{"description", "The answer"}, {"content", jsonContent(answer)}};
        const auto refusal = [&](const char* status, const std::string& description) {
            responses[status] = {{"description", description},
                                 {"content", jsonContent({{"$ref", "#/components/schemas/Error"}})}};
        };
        if (!body.is_null())
            refusal("413", std::format("The body is over {} bytes, a text is over {}, or there are more than {} inputs",
                                       m_limits.bodyBytes, m_limits.textBytes, m_limits.inputs));
        refusal("429", "The queue is full, or there are too many connections");
        refusal("default", "Any other refusal or failure");
        return json;
    }

    Json health() const {
        auto json = operation("health",
                              "Whether the server takes requests. The model is described only to those who may use it",
                              objectSchema({{"status", choiceSchema({"ok"})},
                                            {"model", typed("string")},
                                            {"task", typed("string")},
                                            {"precision", typed("string")}},
                                           {"status"}));
        json["security"] = Json::array();
        return json;
    }

    Json models() const {
        const auto model = objectSchema({{"id", typed("string")},
                                         {"object", choiceSchema({"model"})},
                                         {"created", typed("integer")},
                                         {"owned_by", typed("string")}});
        return operation("listModels", "The one model, as OpenAI's clients list it",
                         objectSchema({{"object", choiceSchema({"list"})}, {"data", listSchema(model)}}));
    }

    Json predict(const Json& answerKeys) const {
        const auto& model = m_service.model;
        const auto count = m_service.takesPairsToo() ? 2 : model.textsToPredict();
        auto texts = Json::object();
        for (std::size_t i = 0; i < count; ++i) texts[sourceName(i)] = typed("string");
        std::vector forms{listSchema(typed("string"), count), objectSchema(texts, {"text"})};
        if (model.textsToPredict() == 1) forms.insert(forms.begin(), typed("string"));
        Json keys{{"inputs", listSchema(eitherSchema(forms), m_limits.inputs)}};
        if (m_service.embeds()) keys["input_type"] = inputTypeSchema();
        auto body = objectSchema(keys, {"inputs"});
        body["additionalProperties"] = false;
        body["examples"] = Json::array({Json::parse(predictExample(model))});
        texts.update(answerKeys);
        if (const auto least = m_service.leastConfidence)
            texts.update({{"confidence", typed("number")},
                          {"unsure", typed("boolean", std::format("Whether the confidence is below {}", *least))}});
        return operation("predict", "An answer for each input, in order", listSchema(objectSchema(texts, {"text"})),
                         body);
    }

    Json embeddings() const {
        auto dimensions = typed("integer", "Cuts the vectors to this size");
        dimensions.update({{"minimum", 1}, {"maximum", m_service.vectorSize}});
        const auto body =
            objectSchema({{"input", eitherSchema({typed("string"), listSchema(typed("string"), m_limits.inputs)})},
                          {"model", typed("string", "Any name will do")},
                          {"encoding_format", choiceSchema({"float", "base64"})},
                          {"dimensions", dimensions},
                          {"input_type", inputTypeSchema()}},
                         {"input"});
        const auto item = objectSchema({{"object", choiceSchema({"embedding"})},
                                        {"index", typed("integer")},
                                        {"embedding", eitherSchema({listSchema(typed("number")), typed("string")})}});
        return operation("createEmbeddings", "A vector for each text, as OpenAI's clients ask for it",
                         objectSchema({{"object", choiceSchema({"list"})},
                                       {"data", listSchema(item)},
                                       {"model", typed("string")},
                                       {"usage", objectSchema({{"prompt_tokens", typed("integer")},
                                                               {"total_tokens", typed("integer")}})}}),
                         body);
    }

    Json chatCompletions() const {
        const auto part = objectSchema({{"type", choiceSchema({"text"})}, {"text", typed("string")}}, {"type", "text"});
        const auto message = objectSchema({{"role", choiceSchema({"system", "developer", "user", "assistant"})},
                                           {"content", eitherSchema({typed("string"), listSchema(part)})}},
                                          {"role", "content"});
        const auto body =
            objectSchema({{"messages", listSchema(message, m_limits.inputs)},
                          {"model", typed("string", "Any name will do")},
                          {"temperature", typed("number", "From 0, which takes the likeliest token, to 2")},
                          {"top_p", typed("number", "From 0 to 1")},
                          {"max_completion_tokens", typed("integer")},
                          {"max_tokens", typed("integer", "The older name of max_completion_tokens")},
                          {"stop", eitherSchema({typed("string"), listSchema(typed("string"))})},
                          {"seed", typed("integer", "Makes a sampled answer repeatable")},
                          {"stream", typed("boolean")},
                          {"stream_options", objectSchema({{"include_usage", typed("boolean")}})}},
                         {"messages"});
        const auto choice = objectSchema(
            {{"index", typed("integer")}, {"message", message}, {"finish_reason", choiceSchema({"stop", "length"})}});
        const auto usage = objectSchema({{"prompt_tokens", typed("integer")},
                                         {"completion_tokens", typed("integer")},
                                         {"total_tokens", typed("integer")}});
        auto json = operation("createChatCompletion", "The next turn of a conversation, as OpenAI's clients ask for it",
                              objectSchema({{"id", typed("string")},
                                            {"object", choiceSchema({"chat.completion"})},
                                            {"created", typed("integer")},
                                            {"model", typed("string")},
                                            {"choices", listSchema(choice)},
                                            {"usage", usage}}),
                              body);
        json["responses"]["200"]["content"]["text/event-stream"]["schema"] =
            typed("string", "With stream: an event for each chat.completion.chunk, and then [DONE]");
        return json;
    }

    const Service& m_service;
    const Limits& m_limits;
};

}

Json openApiOf(const Service& service) { return OpenApi(service).document(); }

}
