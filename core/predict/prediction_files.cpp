#include "core/predict/prediction_files.h"

#include "core/base/files.h"
#include "core/base/spreadsheet.h"

#include <format>

namespace trainyard {
namespace {

Strings namesOf(const Prediction& prediction, const LabelSet& labels) {
    Strings names;
    for (const int label : prediction.labels) names.push_back(labels.names[label]);
    return names;
}

std::string sourceName(std::size_t number) {
    return number == 0 ? "text" : number == 1 ? "text_pair" : std::format("text_{}", number + 1);
}

Json toJson(const Example& row, const Prediction& prediction, const LabelSet& labels) {
    Json json;
    for (const auto source : row.sources()) json.emplace(sourceName(json.size()), source);
    if (labels.names.empty()) {
        json["output"] = prediction.text;
        return json;
    }
    const auto names = namesOf(prediction, labels);
    if (labels.multiLabel)
        json["labels"] = names;
    else
        json["label"] = names.front();
    std::vector<std::pair<std::string, Json>> probabilities;
    probabilities.reserve(labels.names.size());
    for (std::size_t i = 0; i < labels.names.size(); ++i)
        probabilities.emplace_back(labels.names[i], prediction.probabilities[i]);
    json["probabilities"] = Json::object_t(probabilities.begin(), probabilities.end());
    return json;
}

std::string delimited(const Examples& rows, const std::vector<Prediction>& predictions, const LabelSet& labels,
                      char delimiter) {
    std::string text;
    const auto addLine = [&](const Strings& cells) { text += spreadsheetLine(cells, delimiter); };
    Strings header{"text"};
    while (!rows.empty() && header.size() < rows.front().sources().size()) header.push_back(sourceName(header.size()));
    header.emplace_back(labels.names.empty() ? "output" : labels.multiLabel ? "labels" : "label");
    for (const auto& name : labels.names) header.push_back("p_" + name);
    addLine(header);
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const auto sources = rows[i].sources();
        Strings cells(sources.begin(), sources.end());
        cells.push_back(labels.names.empty() ? predictions[i].text : join(namesOf(predictions[i], labels), ","));
        for (const double probability : predictions[i].probabilities)
            cells.push_back(std::format("{:.6f}", probability));
        addLine(cells);
    }
    return text;
}

}

PredictionFormat predictionFormatOf(const std::filesystem::path& file) {
    const auto extension = lowerAscii(file.extension().string());
    if (extension == ".tsv") return PredictionFormat::Tsv;
    if (extension == ".jsonl" || extension == ".ndjson") return PredictionFormat::JsonLines;
    return extension == ".json" ? PredictionFormat::Json : PredictionFormat::Csv;
}

std::string formatPredictions(const Examples& rows, const std::vector<Prediction>& predictions, const LabelSet& labels,
                              PredictionFormat format) {
    if (format == PredictionFormat::Csv || format == PredictionFormat::Tsv)
        return delimited(rows, predictions, labels, format == PredictionFormat::Csv ? ',' : '\t');
    Strings lines;
    for (std::size_t i = 0; i < rows.size(); ++i)
        lines.push_back(jsonText(toJson(rows[i], predictions[i], labels), -1));
    if (format == PredictionFormat::JsonLines) return join(lines, "");
    for (auto& line : lines) line.pop_back();
    return "[\n" + join(lines, ",\n") + "\n]\n";
}

void checkKeepsData(const std::filesystem::path& data, const std::filesystem::path& output) {
    std::error_code absent;
    if (std::filesystem::equivalent(data, output, absent))
        throw InputError(
            {.file = output, .cause = "The predictions would overwrite the data", .remedy = "Name another file"});
}

void writePredictions(const std::filesystem::path& file, const Examples& rows,
                      const std::vector<Prediction>& predictions, const LabelSet& labels) {
    std::filesystem::create_directories(resolvePath(file).parent_path());
    replaceFile(file, formatPredictions(rows, predictions, labels, predictionFormatOf(file)));
}

}
