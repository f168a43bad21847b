#include "app/commands.h"
#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/data/dataset.h"
#include "core/predict/held_out.h"
#include "core/predict/prediction_files.h"
#include "core/tasks/classification/analysis.h"

#include <format>
#include <ranges>

namespace trainyard::app {
namespace {

constexpr std::size_t mostListed = 10;

std::string confusionText(const Analysis& analysis) {
    constexpr std::size_t widestMatrix = 12;
    const auto& names = analysis.evaluation.labels.names;
    if (names.size() <= widestMatrix && !analysis.evaluation.labels.multiLabel) {
        std::vector<Strings> rows{{"True \\ predicted"}};
        for (int truth = 0; truth < std::ssize(names); ++truth) {
            rows.front().push_back(names[truth]);
            auto& row = rows.emplace_back(Strings{names[truth]});
            for (int guess = 0; guess < std::ssize(names); ++guess)
                row.push_back(std::to_string(analysis.mistakes.count({truth, guess})));
        }
        return formatTable(rows, 1);
    }
    std::vector<Strings> rows{{"Most confused", "Taken for", "Rows", "Reverse"}};
    for (const auto& pair : analysis.mistakes.confusedPairs() | std::views::take(mostListed))
        rows.push_back({names[pair.cell.truth], names[pair.cell.predicted], std::to_string(pair.rows),
                        std::to_string(pair.reverseRows)});
    return formatTable(rows, 2);
}

Json mistakesJson(const Analysis& analysis) {
    constexpr std::size_t mostMistakes = 100;
    const auto& names = analysis.evaluation.labels.names;
    const auto namesOf = [&](const std::vector<int>& labels) {
        auto list = Json::array();
        for (const int label : labels) list.push_back(names[label]);
        return list;
    };
    Json json{{"confused_pairs", Json::array()}, {"mistakes", Json::array()}};
    for (const auto& pair : analysis.mistakes.confusedPairs())
        json["confused_pairs"].push_back({{"true", names[pair.cell.truth]},
                                          {"predicted", names[pair.cell.predicted]},
                                          {"rows", pair.rows},
                                          {"reverse_rows", pair.reverseRows}});
    for (const auto row : analysis.mistakes.wrongRows() | std::views::take(mostMistakes)) {
        const auto& verdict = analysis.mistakes.verdict(row);
        json["mistakes"].push_back({{"line", analysis.rows->at(row).line},
                                    {"text", analysis.rows->at(row).text},
                                    {"true", namesOf(verdict.truth)},
                                    {"predicted", namesOf(verdict.predicted)},
                                    {"confidence", verdict.confidence}});
    }
    return json;
}

std::string reportText(const Analysis& analysis) {
    const auto& evaluation = analysis.evaluation;
    const auto& report = analysis.report;
    std::vector<Strings> labels{{"Label", "Precision", "Recall", "F1", "AUC", "Rows"}};
    for (std::size_t i = 0; i < report.labels.size(); ++i) {
        const auto& each = report.labels[i];
        labels.push_back({evaluation.labels.names[i], formatMetric(each.precision), formatMetric(each.recall),
                          formatMetric(each.f1), formatMetric(each.auc), std::to_string(each.support)});
    }
    std::vector<Strings> metrics{{"rows", std::to_string(evaluation.scores.rows())}};
    if (evaluation.scores.usesThreshold()) metrics.push_back({"threshold", formatMetric(evaluation.threshold)});
    for (const auto& [name, value] : report.metrics) metrics.push_back({name, formatMetric(value)});
    return formatTable(labels, 1) + "\n" + confusionText(analysis) + "\n" + formatTable(metrics, 1);
}

std::string reportText(const WritingReport& report) {
    std::string text;
    const auto shown = std::min(mostListed, report.writings.size());
    for (std::size_t i = 0; i < shown; ++i) {
        const auto& each = report.writings[i * report.writings.size() / shown];
        text += std::format("Source:    {}\nOutput:    {}\nReference: {}\n\n", each.source, each.output,
                            each.references.front());
    }
    std::vector<Strings> metrics{{"sources", std::to_string(report.writings.size())}};
    for (const auto& [name, value] : report.metrics) metrics.push_back({name, formatMetric(value)});
    return printable(text) + formatTable(metrics, 1);
}

Examples typedRows(const Options& options, const Predictor& predictor) {
    if (predictor.sourceCount() > 2)
        throw InputError({.cause = std::format("This model takes {} sources", predictor.sourceCount()),
                          .remedy = "Give them in a file, with --data"});
    const bool takesPairs = predictor.sourceCount() == 2;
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
        if (labels.names.empty()) parts.push_back(replaced(prediction.text, "\n", " "));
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
    const auto rows = std::make_shared<Examples>(
        options.data.empty()
            ? heldOutRows(predictor.folder(), options.split == "test" ? Split::Test : Split::Validation)
            : predictor.readAnswered(options.data, warnings));
    terminal.warn(warnings);
    Json json{{"checkpoint", predictor.folder().string()}};
    if (predictor.writes()) {
        const auto report = predictor.evaluateWriting(*rows, terminal.watcher());
        json.update(toJson(report));
        return {options.json ? jsonText(json) : reportText(report)};
    }
    const Analysis analysis(rows, predictor.evaluate(*rows, terminal.watcher()));
    if (!options.json) return {reportText(analysis)};
    json.update(toJson(analysis.evaluation, analysis.report));
    json.update(mistakesJson(analysis));
    return {jsonText(json)};
}

Reply predictCommand(const Options& options, Terminal& terminal) {
    if (options.data.empty() == options.texts.empty())
        throw InputError({.cause = "predict needs some text", .remedy = "Give either --data FILE or --text TEXT"});
    checkKeepsData(options.data, options.output);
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
        writePredictions(options.output, rows, predictions, predictor.labels());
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
