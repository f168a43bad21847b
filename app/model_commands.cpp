#include "app/commands.h"
#include "core/base/files.h"
#include "core/predict/held_out.h"
#include "core/predict/loaded_model.h"
#include "core/predict/prediction_files.h"

#include <format>

namespace trainyard::app {
namespace {

Examples typedRows(const Options& options, const LoadedModel& model) {
    if (model.sourceCount() > 2)
        throw InputError({.cause = std::format("This model takes {} sources", model.sourceCount()),
                          .remedy = "Give them in a file, with --data"});
    const bool takesPairs = model.sourceCount() == 2;
    if ((takesPairs || !options.pairs.empty()) && options.pairs.size() != options.texts.size())
        throw InputError({.cause = takesPairs ? "This model was trained on pairs of texts" : "Some texts have no pair",
                          .remedy = "Give one --text-pair for each --text"});
    Examples rows;
    for (std::size_t i = 0; i < options.texts.size(); ++i)
        rows.push_back(
            {.text = options.texts[i], .pair = options.pairs.empty() ? std::nullopt : std::optional(options.pairs[i])});
    return rows;
}

std::string answersText(const Predictions& predictions, std::size_t rows) {
    std::string text;
    for (std::size_t row = 0; row < rows; ++row) text += predictions.summary(row) + "\n";
    return printable(text);
}

}

Reply evaluateCommand(const Options& options, Terminal& terminal) {
    LoadedModel model(options.subject, options.assignments, terminal.watcher());
    const auto report = [&] {
        if (options.data.empty())
            return evaluateHeldOut(model, options.split == "test" ? Split::Test : Split::Validation,
                                   terminal.watcher());
        Strings warnings;
        const auto rows = std::make_shared<Examples>(model.readAnswered(options.data, warnings));
        terminal.warn(warnings);
        return model.evaluate(rows, terminal.watcher());
    }();
    if (!options.json) return {report->text()};
    Json json{{"checkpoint", model.folder().string()}};
    json.update(report->json());
    return {jsonText(json)};
}

Reply predictCommand(const Options& options, Terminal& terminal) {
    if (options.data.empty() == options.texts.empty())
        throw InputError({.cause = "predict needs some text", .remedy = "Give either --data FILE or --text TEXT"});
    checkKeepsData(options.data, options.output);
    LoadedModel model(options.subject, options.assignments, terminal.watcher());
    Strings warnings;
    const auto rows = options.data.empty() ? typedRows(options, model) : model.readTexts(options.data, warnings);
    terminal.warn(warnings);
    const auto predictions = model.predict(rows, terminal.watcher());
    const auto as = [&](PredictionFormat format) { return formatPredictions(rows, *predictions, format); };

    if (!options.output.empty()) {
        writePredictions(options.output, rows, *predictions);
        terminal.say(std::format("Wrote {} to {}", countOf(rows.size(), "prediction"), options.output));
        return {options.json ? jsonText({{"output", resolvePath(options.output).string()}, {"rows", rows.size()}})
                             : ""};
    }
    if (options.json) return {as(PredictionFormat::Json)};
    return {options.data.empty() ? answersText(*predictions, rows.size()) : printable(as(PredictionFormat::Csv))};
}

Reply exportCommand(const Options& options, Terminal& terminal) {
    const LoadedModel model(options.subject, options.assignments, terminal.watcher());
    model.exportTo(options.output);
    const auto output = resolvePath(options.output).string();
    if (options.json) return {jsonText({{"checkpoint", model.folder().string()}, {"output", output}})};
    return {printable(std::format("Exported {} to {}\n", model.folder().filename().string(), output))};
}

}
