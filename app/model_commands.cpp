#include "app/commands.h"
#include "app/spool.h"
#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/predict/confidence.h"
#include "core/predict/held_out.h"
#include "core/predict/loaded_model.h"
#include "core/predict/model_settings.h"
#include "core/predict/prediction_files.h"
#include "core/predict/quantized_score.h"

#include <format>
#include <iostream>

namespace trainyard::app {
namespace {

namespace fs = std::filesystem;

Examples typedRows(const Options& options, const LoadedModel& model) {
    if (model.textsToPredict() > 2)
        throw InputError({.cause = std::format("This model takes {} sources", model.textsToPredict()),
                          .remedy = "Give them in a file, with --data"});
    const bool takesPairs = model.textsToPredict() == 2;
    if ((takesPairs || !options.pairs.empty()) && options.pairs.size() != options.texts.size())
        throw InputError({.cause = takesPairs ? "This model was trained on pairs of texts" : "Some texts have no pair",
                          .remedy = "Give one --text-pair for each --text"});
    Examples rows;
    for (std::size_t i = 0; i < options.texts.size(); ++i)
        rows.push_back(
            {.text = options.texts[i], .pair = options.pairs.empty() ? std::nullopt : std::optional(options.pairs[i])});
    return rows;
}

std::string answersText(const Predictions& predictions, std::size_t rows, std::optional<double> leastConfidence) {
    std::string text;
    for (std::size_t row = 0; row < rows; ++row) {
        const bool isUnsure = leastConfidence && isBelowConfidence(predictions, row, *leastConfidence);
        text += predictions.summary(row) + (isUnsure ? "  (unsure)\n" : "\n");
    }
    return printable(text);
}

void checkModel(const LoadedModel& model, ModelUse use, Terminal& terminal) {
    terminal.warn(model.warnings());
    terminal.warn(checkAssignedSettings(model, use));
}

// What is known before a model predicts.
struct PredictionSetup {
    std::optional<double> leastConfidence;
    std::optional<QuantizedScore> int8;
};

// A small sample, since the float32 half of the score costs the time that int8 is meant to save.
std::optional<QuantizedScore> scoreBeforePredicting(LoadedModel& model, Terminal& terminal) {
    if (model.settings().train.precision != "int8") return std::nullopt;
    Strings warnings;
    auto score = scoreInt8(model, {.mostRows = writesText(model) ? 10U : 200U}, warnings, terminal.watcher());
    if (score) terminal.say(score->text());
    terminal.warn(warnings);
    return score;
}

Reply replyForWritten(std::size_t rows, std::int64_t unsure, const PredictionSetup& setup, const Options& options,
                      Terminal& terminal) {
    const auto marked = setup.leastConfidence ? std::format(", with {} marked as unsure", unsure) : "";
    terminal.say(std::format("Wrote {} to {}{}", countOf(rows, "prediction"), options.output, marked));
    Json json{{"output", resolvePath(options.output).string()}, {"rows", rows}};
    if (setup.leastConfidence) json["unsure"] = unsure;
    if (setup.int8) json["int8"] = setup.int8->json();
    return {options.json ? jsonText(json) : ""};
}

// False if the model does not chat.
bool streamAnswers(LoadedModel& model, const Examples& rows, Terminal& terminal) {
    for (const auto& row : rows) {
        const auto dialogue = row.pair ? nullptr : model.predictor().startDialogue(model.learner(), std::nullopt);
        if (!dialogue) return false;
        const auto show = [&](std::string_view text) { terminal.stream(text); };
        const auto warnings = dialogue->reply(row.text, show, {terminal.watcher().stop});
        terminal.stream("\n");
        terminal.warn(warnings);
    }
    return true;
}

Reply predictTexts(LoadedModel& model, const PredictionSetup& setup, const Options& options, Terminal& terminal) {
    const auto rows = typedRows(options, model);
    if (options.pairs.empty()) terminal.warn(model.predictor().typedTextWarnings());
    if (options.output.empty() && !options.json && outputIsTerminal() && streamAnswers(model, rows, terminal))
        return {};
    const auto predictions = model.predict(rows, terminal.watcher());
    const auto least = setup.leastConfidence;
    if (options.output.empty())
        return {options.json ? formatPredictions(rows, *predictions, PredictionFormat::Json, least)
                             : answersText(*predictions, rows.size(), least)};
    const auto unsure = writePredictions(options.output, rows, *predictions, least);
    return replyForWritten(rows.size(), unsure, setup, options, terminal);
}

PredictionOptions predictionOptionsOf(const PredictionSetup& setup, const Options& options, const InputColumns& file) {
    PredictionOptions wanted{.withConfidence = !options.keep.empty(),
                             .leastConfidence = setup.leastConfidence,
                             .fileFirst = options.fileFirst,
                             .withProbabilities = !options.noProbabilities};
    const auto columns = file.columns();
    for (const auto& list : options.keep) {
        if (list == "all")
            wanted.keepsAll = true;
        else if (std::ranges::count(columns, list, &OutputColumn::name) > 0)  // a name may have a comma
            wanted.kept.emplace_back(list);
        else
            std::ranges::copy(split(list, ","), std::back_inserter(wanted.kept));
    }
    return wanted;
}

Reply predictFile(LoadedModel& model, const PredictionSetup& setup, const Options& options, Terminal& terminal) {
    Strings warnings;
    const FilePrediction prediction(model, options.data, warnings, terminal.watcher());
    terminal.warn(warnings);
    const auto format = options.output.empty() && options.json ? TableFormat::Json : predictionFormatOf(options.output);
    const auto table = prediction.tableFor(predictionOptionsOf(setup, options, prediction.columns()), format);
    terminal.warn(table.warnings());
    if (!options.output.empty()) {
        const auto unsure = prediction.writeTo(fs::path(options.output), table, terminal.watcher());
        return replyForWritten(prediction.rows(), unsure, setup, options, terminal);
    }
    Spool spool;
    const auto keep = [&](std::string_view text) {
        spool.write(options.json ? std::string(text) : printable(std::string(text)));
    };
    prediction.writeTo(*makeTableWriter(format, table.columns(), keep), table, terminal.watcher());
    spool.copyTo(std::cout);
    return {};
}

Split splitToScore(const Options& options) { return options.split == "test" ? Split::Test : Split::Validation; }

// `rows` are those of --data, if that was given.
std::optional<QuantizedScore> int8ScoreForReport(const ScoreReport& report, LoadedModel& model,
                                                 std::shared_ptr<const Examples> rows, const Options& options,
                                                 Terminal& terminal) {
    if (model.settings().train.precision != "int8") return std::nullopt;
    const auto split = splitToScore(options);
    Strings warnings;
    std::optional<QuantizedScore> score;
    if (!rows && isCrossValidated(model, split)) {
        warnings.emplace_back(
            "These scores are those that the folds' models had in training. Only the last line is of int8");
        score = scoreInt8(model, {}, warnings, terminal.watcher());
    } else {
        const auto name = rows ? "data" : options.split;
        if (!rows) rows = std::make_shared<Examples>(heldOutRows(model, split));
        score = compareWithOtherPrecision(model, rows, report.metrics(), name, warnings, terminal.watcher());
    }
    terminal.warn(warnings);
    return score;
}

}

Reply evaluateCommand(const Options& options, Terminal& terminal) {
    LoadedModel model(options.subject, options.assignments, terminal.watcher());
    checkModel(model, options.data.empty() ? ModelUse::EvaluateHeldOut : ModelUse::EvaluateFile, terminal);
    terminal.warn(warningsOnCorpus(model));
    const auto split = splitToScore(options);
    Strings warnings;
    std::shared_ptr<const Examples> rows;
    if (!options.data.empty()) rows = std::make_shared<Examples>(model.readAnswered(options.data, warnings));
    terminal.warn(warnings);
    const auto report =
        rows ? model.evaluate(rows, terminal.watcher()) : evaluateHeldOut(model, split, terminal.watcher());
    const auto int8 = int8ScoreForReport(*report, model, rows, options, terminal);
    if (!options.json) return {report->text() + (int8 ? "\n" + int8->text() + "\n" : "")};
    Json json{{"checkpoint", model.folder().string()}};
    json.update(report->json());
    if (int8) json["int8"] = int8->json();
    return {jsonText(json)};
}

Reply predictCommand(const Options& options, Terminal& terminal) {
    if (options.data.empty() == options.texts.empty())
        throw InputError({.cause = "predict needs some text", .remedy = "Give either --data FILE or --text TEXT"});
    checkKeepsData(options.data, options.output);
    terminal.warn(checkPredictionFormat(options.output));
    LoadedModel model(options.subject, options.assignments, terminal.watcher());
    checkModel(model, options.data.empty() ? ModelUse::PredictTexts : ModelUse::PredictFile, terminal);
    if (options.minConfidence) checkHasConfidence(*model.predict({}));
    const PredictionSetup setup{.leastConfidence =
                                    options.minConfidence ? options.minConfidence : model.leastConfidence(),
                                .int8 = scoreBeforePredicting(model, terminal)};
    return options.data.empty() ? predictTexts(model, setup, options, terminal)
                                : predictFile(model, setup, options, terminal);
}

}
