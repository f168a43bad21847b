#include "app/commands.h"
#include "core/base/files.h"
#include "core/base/shell.h"
#include "core/predict/gguf_export.h"
#include "core/predict/model_card.h"
#include "core/predict/model_settings.h"
#include "core/predict/onnx_export.h"
#include "core/store/tensorboard.h"

#include <algorithm>
#include <format>

namespace trainyard::app {
namespace {

void checkExportChoice(const std::string& flag, const std::string& value, const Strings& choices) {
    if (std::ranges::count(choices, value) == 0)
        throw InputError({.cause = std::format("{} {} is not available", flag, value),
                          .remedy = "Choose one of " + listOf(choices)});
}

void checkQuantization(const std::string& precision, const std::string& format) {
    auto choices = ggufPrecisions();
    if (format != "gguf") choices.emplace_back("int8");
    checkExportChoice("--quantize", precision, choices);
    if (precision == "int8" && format != "onnx")
        throw InputError({.cause = "--quantize int8 is only for ONNX",
                          .remedy = "Add --format onnx. In Trainyard, any model runs with --set train.precision=int8"});
    if (precision != "int8" && format != "gguf")
        throw InputError(
            {.cause = std::format("--quantize {} is only for GGUF", precision),
             .remedy = format == "onnx" ? "Use int8, or leave it out" : "Add --format gguf, or leave it out"});
}

std::string exportFormatOf(const Options& options) {
    const bool namesGguf = lowerAscii(resolvePath(options.output).extension().string()) == ".gguf";
    auto format = options.format.empty() ? (namesGguf ? "gguf" : "transformers") : lowerAscii(options.format);
    checkExportChoice("--format", format, {"transformers", "peft", "onnx", "gguf", "tensorboard"});
    if (!options.quantize.empty()) checkQuantization(lowerAscii(options.quantize), format);
    if (!options.data.empty() && (options.quantize.empty() || lowerAscii(options.quantize) == "f16"))
        throw InputError(
            {.cause = "--data is only for scoring a quantized export", .remedy = "Add --quantize, or leave it out"});
    return format;
}

Reply exportCurves(const Options& options, Terminal& terminal) {
    if (!options.assignments.empty()) terminal.warn({"--set has no effect here"});
    if (options.minConfidence) terminal.warn({"--min-confidence has no effect here"});
    Strings problems;
    const auto runs = exportToTensorBoard(options.subject, options.output, problems, terminal.watcher());
    terminal.warn(problems);
    const auto output = resolvePath(options.output).string();
    if (options.json) return {jsonText({{"output", output}, {"runs", runs}})};
    return {printable(std::format("Exported the curves of {} to {}\nTo see them: tensorboard --logdir {}\n",
                                  countOf(runs, "run"), output, shellWord(output)))};
}

// These two add what they wrote to the JSON, and return the same as text.
std::string exportAsGguf(LoadedModel& model, const Options& options, Terminal& terminal, Json& json) {
    const auto precision = options.quantize.empty() ? "f16" : lowerAscii(options.quantize);
    const auto written =
        exportGguf(model, options.output, {.precision = precision, .scoredData = options.data}, terminal.watcher());
    terminal.warn(written.warnings);
    json.update(
        {{"card", written.card.string()}, {"modelfile", written.modelfile.string()}, {"command", written.chatCommand}});
    if (written.score) json["quantized"] = written.score->json();
    return std::format("{}Its Modelfile for Ollama is {}\nTo chat with it in llama.cpp: {}\n",
                       written.score ? written.score->text() + "\n" : "", written.modelfile.string(),
                       written.chatCommand);
}

std::string exportAsOnnx(LoadedModel& model, const Options& options, Terminal& terminal, Json& json) {
    const bool int8 = !options.quantize.empty();
    const auto written =
        exportOnnx(model, options.output, {.int8 = int8, .scoredData = options.data}, terminal.watcher());
    terminal.warn(written.warnings);
    json["model"] = written.file.string();
    if (!written.score) return "";
    json["int8"] = written.score->json();
    return written.score->text() + "\n";
}

}

Reply exportCommand(const Options& options, Terminal& terminal) {
    const auto format = exportFormatOf(options);
    if (format == "tensorboard") return exportCurves(options, terminal);
    LoadedModel model(options.subject, options.assignments, terminal.watcher());
    terminal.warn(model.warnings());
    if (options.minConfidence) model.setLeastConfidence(*options.minConfidence);
    terminal.warn(checkAssignedSettings(model, format == "onnx" ? ModelUse::ExportOnnx : ModelUse::Export));
    if (options.quantize.empty() && model.settings().train.precision == "int8")
        terminal.warn({"An export does not keep train.precision. For smaller weights, use --quantize"});
    const auto output = resolvePath(options.output);
    Json json{{"checkpoint", model.folder().string()},
              {"output", output.string()},
              {"card", (output / modelCardFileName).string()}};
    auto text = std::format("Exported {} to {}\n",
                            model.source().is_absolute() ? model.folder().filename().string() : model.source().string(),
                            output.string());
    if (format == "gguf")
        text += exportAsGguf(model, options, terminal, json);
    else if (format == "onnx")
        text += exportAsOnnx(model, options, terminal, json);
    else if (format == "peft")
        model.exportAdapterTo(options.output);
    else
        model.exportTo(options.output);
    text += std::format("Its model card, which shows how to run it, is {}\n", json["card"].get<std::string>());
    return {options.json ? jsonText(json) : printable(text)};
}

}
