#include "core/predict/prediction_files.h"

#include "core/base/files.h"
#include "core/base/spreadsheet.h"

#include <format>

namespace trainyard {
namespace {

std::string sourceName(std::size_t number) {
    return number == 0 ? "text" : number == 1 ? "text_pair" : std::format("text_{}", number + 1);
}

Json predictionJson(const Examples& rows, const Predictions& predictions, std::size_t row) {
    Json json;
    for (const auto source : rows[row].sources()) json.emplace(sourceName(json.size()), source);
    predictions.addKeys(row, json);
    return json;
}

std::string delimited(const Examples& rows, const Predictions& predictions, char delimiter) {
    Strings header{"text"};
    while (!rows.empty() && header.size() < rows.front().sources().size()) header.push_back(sourceName(header.size()));
    std::ranges::copy(predictions.columns(), std::back_inserter(header));
    auto text = spreadsheetLine(header, delimiter);
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const auto sources = rows[row].sources();
        Strings cells(sources.begin(), sources.end());
        std::ranges::copy(predictions.cells(row), std::back_inserter(cells));
        text += spreadsheetLine(cells, delimiter);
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

std::string formatPredictions(const Examples& rows, const Predictions& predictions, PredictionFormat format) {
    if (format == PredictionFormat::Csv || format == PredictionFormat::Tsv)
        return delimited(rows, predictions, format == PredictionFormat::Csv ? ',' : '\t');
    Strings lines;
    for (std::size_t i = 0; i < rows.size(); ++i) lines.push_back(jsonText(predictionJson(rows, predictions, i), -1));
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

void writePredictions(const std::filesystem::path& file, const Examples& rows, const Predictions& predictions) {
    std::filesystem::create_directories(resolvePath(file).parent_path());
    replaceFile(file, formatPredictions(rows, predictions, predictionFormatOf(file)));
}

}
