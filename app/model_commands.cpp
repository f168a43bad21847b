#include "app/commands.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/data/dataset.h"
#include "core/predict/prediction_files.h"

#include <format>

namespace trainyard::app {
namespace {

namespace fs = std::filesystem;

std::string confusionText(const Evaluation& evaluation) {
    constexpr std::size_t widestMatrix = 12;
    const auto& names = evaluation.labels.names;
    const auto matrix = confusionMatrix(evaluation.scores, evaluation.threshold);
    if (names.size() <= widestMatrix) {
        std::vector<Strings> rows{{"True \\ predicted"}};
        for (std::size_t truth = 0; truth < names.size(); ++truth) {
            rows.front().push_back(names[truth]);
            auto& row = rows.emplace_back(Strings{names[truth]});
            for (const auto count : matrix[truth]) row.push_back(std::to_string(count));
        }
        return formatTable(rows, 1);
    }
    std::multimap<std::int64_t, Strings, std::greater<>> mistakes;
    for (std::size_t truth = 0; truth < names.size(); ++truth)
        for (std::size_t guess = 0; guess < names.size(); ++guess)
            if (const auto count = matrix[truth][guess]; count > 0 && guess != truth)
                mistakes.emplace(count, Strings{names[truth], names[guess], std::to_string(count)});
    std::vector<Strings> rows{{"Most confused", "Taken for", "Rows"}};
    for (const auto& [count, row] : mistakes)
        if (rows.size() <= 10) rows.push_back(row);
    return formatTable(rows, 2);
}

std::string reportText(const Evaluation& evaluation) {
    const auto report = evaluation.report();
    std::vector<Strings> labels{{"Label", "Precision", "Recall", "F1", "AUC", "Rows"}};
    for (std::size_t i = 0; i < report.labels.size(); ++i) {
        const auto& each = report.labels[i];
        labels.push_back({evaluation.labels.names[i], formatMetric(each.precision), formatMetric(each.recall),
                          formatMetric(each.f1), formatMetric(each.auc), std::to_string(each.support)});
    }
    std::vector<Strings> metrics{{"rows", std::to_string(evaluation.scores.rows())}};
    if (evaluation.scores.usesThreshold()) metrics.push_back({"threshold", formatMetric(evaluation.threshold)});
    for (const auto& [name, value] : report.metrics) metrics.push_back({name, formatMetric(value)});
    return formatTable(labels, 1) + "\n" + (evaluation.labels.multiLabel ? "" : confusionText(evaluation) + "\n") +
           formatTable(metrics, 1);
}

Examples typedRows(const Options& options, const Predictor& predictor) {
    const bool takesPairs = predictor.dataSettings().textPair.has_value();
    if ((takesPairs || !options.pairs.empty()) && options.pairs.size() != options.texts.size())
        throw InputError({.cause = takesPairs ? "This model was trained on pairs of texts" : "Some texts have no pair",
                          .remedy = "Give one --text-pair for each --text"});
    Examples rows;
    for (std::size_t i = 0; i < options.texts.size(); ++i)
        rows.push_back(
            {.text = options.texts[i], .pair = options.pairs.empty() ? std::nullopt : std::optional(options.pairs[i])});
    return rows;
}

std::string answersText(const std::vector<Prediction>& predictions, const LabelSet& labels) {
    std::string text;
    for (const auto& prediction : predictions) {
        Strings parts;
        for (const int label : prediction.labels)
            parts.push_back(std::format("{} ({:.4f})", labels.names[label], prediction.probabilities[label]));
        text += (parts.empty() ? "No label is above the threshold" : join(parts, ", ")) + "\n";
    }
    return printable(text);
}

}

Reply evaluateCommand(const Options& options, Terminal& terminal) {
    Predictor predictor(options.subject, options.assignments, terminal.watcher());
    Strings warnings;
    const auto rows = loadLabelledRows(options.data, predictor.dataSettings(), predictor.labels(), warnings);
    terminal.warn(warnings);
    const auto evaluation = predictor.evaluate(rows, terminal.watcher());
    if (!options.json) return {reportText(evaluation)};
    Json json{{"checkpoint", predictor.folder().string()}};
    json.update(toJson(evaluation));
    return {jsonText(json)};
}

Reply predictCommand(const Options& options, Terminal& terminal) {
    if (options.data.empty() == options.texts.empty())
        throw InputError(
            {.cause = "predict needs something to label", .remedy = "Give either --data FILE or --text TEXT"});
    std::error_code absent;
    if (fs::equivalent(options.data, options.output, absent))
        throw InputError({.file = options.output,
                          .cause = "The predictions would overwrite the data",
                          .remedy = "Name another file"});
    Predictor predictor(options.subject, options.assignments, terminal.watcher());
    Strings warnings;
    const auto rows = options.data.empty() ? typedRows(options, predictor)
                                           : loadTexts(options.data, predictor.dataSettings(), warnings);
    terminal.warn(warnings);
    const auto predictions = predictor.predict(rows, terminal.watcher());
    const auto as = [&](PredictionFormat format) {
        return formatPredictions(rows, predictions, predictor.labels(), format);
    };

    if (!options.output.empty()) {
        fs::create_directories(resolvePath(options.output).parent_path());
        replaceFile(options.output, as(predictionFormatOf(options.output)));
        terminal.say(std::format("Wrote {} to {}", countOf(rows.size(), "prediction"), options.output));
        return {options.json ? jsonText({{"output", resolvePath(options.output).string()}, {"rows", rows.size()}})
                             : ""};
    }
    if (options.json) return {as(PredictionFormat::Json)};
    return {options.data.empty() ? answersText(predictions, predictor.labels()) : printable(as(PredictionFormat::Csv))};
}

Reply exportCommand(const Options& options, Terminal& terminal) {
    const Predictor predictor(options.subject, options.assignments, terminal.watcher());
    predictor.exportTo(options.output);
    const auto output = resolvePath(options.output).string();
    if (options.json) return {jsonText({{"checkpoint", predictor.folder().string()}, {"output", output}})};
    return {printable(std::format("Exported {} to {}\n", predictor.folder().filename().string(), output))};
}

}
