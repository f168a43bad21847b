#include "core/base/base64.h"
#include "core/metrics/vector_length.h"
#include "core/serve/request_json.h"
#include "core/serve/routes.h"

#include <format>

namespace trainyard::serve {
namespace {

constexpr std::string_view embeddingsExample = R"({"input": ["Your text goes here"]})";

Examples rowsToEmbed(const Service& service, const RequestJson& body) {
    const auto areQueries = asksForQueries(body);
    Examples rows;
    const auto inputs = inputsIn(body, "input", embeddingsExample, service.limits);
    for (const auto& input : inputs) {
        const auto name = std::format("input[{}]", rows.size());
        if (!input.is_string())
            throw badRequest(
                name + " has to be a text. Token ids are not taken, since a client's are those of another model.");
        auto& row = rows.emplace_back(Example{.text = input.get<std::string>()});
        checkTextSize(row.text.size(), name, service.limits);
        if (areQueries) service.model.predictor().markRole(row, *areQueries);
    }
    if (rows.empty()) throw badRequest("input has no text.");
    return rows;
}

std::string base64Json(std::span<const float> numbers) {
    return '"' + toBase64({reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()}) + '"';
}

// As with embedding.size.
std::vector<float> cutVector(std::span<const float> whole, std::int64_t size, bool normalizes) {
    std::vector<float> cut(whole.begin(), whole.begin() + size);
    if (normalizes && size < std::ssize(whole)) scaleToUnitLength(cut);
    return cut;
}

}

Response answerEmbeddings(const Service& service, const Request& request) {
    const auto body = parseBody(request.body, embeddingsExample);
    const auto rows = rowsToEmbed(service, body);
    const auto format = optionalMember<std::string>(body, "encoding_format").value_or("float");
    if (format != "float" && format != "base64") throw badRequest("encoding_format has to be float or base64.");
    const auto whole = static_cast<std::int64_t>(service.vectorSize);
    const auto size = optionalMember<std::int64_t>(body, "dimensions").value_or(whole);
    if (size < 1 || size > whole)
        throw badRequest(std::format("dimensions is {}, but has to be from 1 to {}.", size, whole));

    const auto& model = service.model;
    const bool normalizes = model.networkSpec().embedder->normalized;
    std::string json = R"({"object":"list","data":[)";
    std::size_t index = 0;
    for (const auto& [predictions, first, count] : service.queue.predict(rows, request.isAbandoned)) {
        for (auto place = first; place < first + count; ++place, ++index) {
            const auto numbers = cutVector(predictions->vectorOf(place), size, normalizes);
            json += std::format(R"({}{{"object":"embedding","index":{},"embedding":{}}})", index == 0 ? "" : ",", index,
                                format == "base64" ? base64Json(numbers) : vectorJson(numbers));
        }
    }
    std::size_t tokens = 0;
    for (const auto& row : rows)
        tokens += model.model().tokenizer.encode(row.text, std::nullopt, model.dataSettings().maxLength).ids.size();
    json += std::format(R"(],"model":{0},"usage":{{"prompt_tokens":{1},"total_tokens":{1}}}}})",
                        trimmed(jsonText(service.name, -1)), tokens);
    json += '\n';
    return {.json = std::move(json)};
}

}
