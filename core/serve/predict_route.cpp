#include "core/data/writers/table_writer.h"
#include "core/predict/confidence.h"
#include "core/predict/input_columns.h"
#include "core/serve/request_json.h"
#include "core/serve/routes.h"

#include <format>

namespace trainyard::serve {
namespace {

// An input is a text, a list of texts, or an object with the keys that its answer repeats. Empty if it is none of
// those.
Strings textsOfInput(const RequestJson& input, const std::string& name) {
    if (input.is_string()) return {input.get<std::string>()};
    Strings texts;
    for (std::size_t i = 0; input.is_structured() && i < input.size(); ++i) {
        if (input.is_object() && !input.contains(sourceName(i)))
            throw badRequest(
                name + " may have only the key text, and text_pair for a pair. Answers come in the inputs' order.");
        const auto& text = input.is_array() ? input[i] : input[sourceName(i)];
        if (!text.is_string()) return {};
        texts.push_back(text.get<std::string>());
    }
    return texts;
}

Examples rowsOfRequest(const Service& service, const RequestJson& body, const std::string& example) {
    const auto inputs = inputsIn(body, "inputs", example, service.limits);
    // A key that was passed over, such as a threshold, would leave its sender with other answers than they think.
    for (const auto& [key, value] : body.items())
        if (key != "inputs" && (key != "input_type" || !service.embeds()))
            throw badRequest(std::format("The key {} is not known. Send a body such as {}", inQuotes(key), example));
    const auto areQueries = asksForQueries(body);
    Examples rows;
    for (const auto& input : inputs) {
        const auto name = std::format("inputs[{}]", rows.size());
        auto texts = textsOfInput(input, name);
        const auto wanted = service.model.textsToPredict();
        if (texts.size() != wanted && (texts.size() != 2 || !service.takesPairsToo()))
            throw badRequest(std::format("{} has to be {}, as in {}", name,
                                         wanted == 1 ? "a text" : "a list of " + countOf(wanted, "text"), example));
        if (!rows.empty() && texts.size() != rows.front().sources().size())
            throw badRequest("The inputs of a request have to be all texts, or all pairs.");
        for (const auto& text : texts) checkTextSize(text.size(), name, service.limits);
        auto& row = rows.emplace_back(exampleOf(std::move(texts)));
        if (areQueries && row.pair)
            throw badRequest("input_type is for single texts. A pair is a query and a document.");
        if (areQueries) service.model.predictor().markRole(row, *areQueries);
    }
    return rows;
}

std::string answerJson(const Service& service, const Example& row, const Predictions& predictions, std::size_t place) {
    auto object = Json::object();
    const auto sources = row.sources();
    for (std::size_t i = 0; i < sources.size(); ++i) object[sourceName(i)] = sources[i];
    if (predictions.vectorSize() == 0) predictions.addKeys(place, object);
    if (service.leastConfidence) {
        object["confidence"] = predictions.confidence(place);
        object["unsure"] = isBelowConfidence(predictions, place, *service.leastConfidence);
    }
    auto text = jsonText(object, -1);
    text.pop_back();
    if (predictions.vectorSize() > 0)
        text.insert(text.size() - 1,
                    std::format(R"(,"{}":{})", predictions.columns().front(), vectorJson(predictions.vectorOf(place))));
    return text;
}

}

std::string vectorJson(std::span<const float> numbers) {
    return flatCell({.vectorSize = numbers.size()}, vectorCell(numbers));
}

std::string predictExample(const LoadedModel& model) {
    const auto count = model.textsToPredict();
    if (count == 1) return R"({"inputs": ["Your text goes here"]})";
    Strings texts;
    for (std::size_t number = 1; number <= count; ++number) texts.push_back(std::format("\"Text {}\"", number));
    return std::format(R"({{"inputs": [[{}]]}})", join(texts, ", "));
}

Response answerPredict(const Service& service, const Request& request) {
    const auto example = predictExample(service.model);
    const auto rows = rowsOfRequest(service, parseBody(request.body, example), example);
    std::string list = "[";
    std::size_t row = 0;
    for (const auto& [predictions, first, count] : service.queue.predict(rows, request.isAbandoned))
        for (auto place = first; place < first + count; ++place, ++row)
            list.append(row == 0 ? "" : ",").append(answerJson(service, rows[row], *predictions, place));
    list += "]\n";
    return {.json = std::move(list)};
}

}
