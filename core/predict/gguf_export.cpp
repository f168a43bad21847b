#include "core/predict/gguf_export.h"

#include "core/base/numbers.h"
#include "core/base/path_text.h"
#include "core/base/platform.h"
#include "core/base/shell.h"
#include "core/models/decoder_weights.h"
#include "core/predict/gguf_modelfile.h"
#include "core/predict/gguf_prompt.h"
#include "core/predict/gguf_tensors.h"
#include "core/predict/loaded_model.h"
#include "core/predict/model_card.h"
#include "core/text/tokenizer_classes.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

// A link that leads nowhere counts too, since writing would follow it.
bool isTakenPath(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

void checkNothingIsAt(const fs::path& file) {
    if (isTakenPath(file))
        throw InputError({.file = file, .cause = "Something is here already", .remedy = "Export to a new file"});
}

void checkGgufName(const fs::path& file) {
    if (const auto extension = lowerAscii(file.extension().string()); !extension.empty() && extension != ".gguf")
        throw InputError({.file = file, .cause = "This is no name for a GGUF file", .remedy = "End it in .gguf"});
    if (!modelfileCanHold(file.filename().string()))
        throw InputError({.file = file,
                          .cause = "A Modelfile cannot refer to this name",
                          .remedy = "Use only printable characters, and no three quotes in a row"});
}

// The usual name if it is free, and else one that starts as the model's file does. A file that holds this very text is
// left from an earlier export to the same name, and serves again.
fs::path freeNameBeside(const fs::path& file, const std::string& usualName, const std::string& text) {
    for (int attempt = 0;; ++attempt) {
        const auto number = attempt > 1 ? std::format("-{}", attempt) : "";
        auto path = file.parent_path() /
                    (attempt == 0 ? usualName : std::format("{}{}.{}", file.stem().string(), number, usualName));
        if (!isTakenPath(path) || (fs::is_regular_file(path) && readFileStart(path, text.size() + 1) == text))
            return path;
    }
}

GgufMetadata generalMetadata(const fs::path& file, const std::string& precision, const GenerationConfig& generation) {
    static const std::map<std::string, std::uint32_t> fileTypes{{"f16", 1}, {"q8_0", 7}, {"q4_k_m", 15}};
    GgufMetadata metadata{{"general.type", std::string("model")},
                          {"general.file_type", fileTypes.at(precision)},
                          {"general.quantization_version", std::uint32_t{2}},
                          // llama-server takes these as its defaults.
                          {"general.sampling.temp", static_cast<float>(generation.temperature)},
                          {"general.sampling.top_p", static_cast<float>(generation.topP)},
                          {"general.sampling.top_k", std::int32_t{0}},
                          {"general.sampling.min_p", 0.0F}};
    // llama.cpp changes the tokenizer of a model whose name suggests one of these.
    const auto name = file.stem().string();
    const auto suggests = [&](const char* other) { return lowerAscii(name).find(other) != std::string::npos; };
    if (!suggests("phi-3") && !suggests("phi3") && !suggests("modern-bert"))
        metadata["general.name"] = pathToText(name);
    return metadata;
}

// llama-cli passes over the sampling in the file, and would draw at a temperature of 0.8.
std::string llamaCliCommand(const fs::path& file, const GenerationConfig& generation) {
    auto command = std::format("llama-cli -m {} --temp {}", shellWord(file.string()), generation.temperature);
    if (generation.temperature > 0) command += std::format(" --top-p {} --top-k 0 --min-p 0", generation.topP);
    return command;
}

std::int64_t bytesOfPlans(const std::vector<GgufTensorPlan>& plans) {
    std::int64_t bytes = 0;
    for (const auto& plan : plans) bytes += plan.stored.bytes();
    return bytes;
}

void writeGgufFile(const fs::path& file, const GgufMetadata& metadata, const std::vector<GgufTensorPlan>& plans,
                   const LoadedModel& model, const Watcher& watcher) {
    const DecoderWeights weights(model.model());
    std::vector<GgufTensor> tensors;
    tensors.reserve(plans.size());
    for (const auto& plan : plans) tensors.push_back(plan.stored);
    Progress progress{.task = "Writing " + file.filename().string(), .total = bytesOfPlans(plans)};
    if (const auto free = freeSpace(file); std::cmp_less(free, progress.total))
        throw InputError(
            {.file = file,
             .cause = std::format("This needs {}, and only {} is free", formatBytes(progress.total), formatBytes(free)),
             .remedy = "Make room, or export to another disk"});
    const auto threads = model.settings().train.threads;
    fs::create_directories(file.parent_path());
    replaceFileInParts(file, [&](const ByteSink& write) {
        write(ggufHeader(metadata, tensors));
        const auto writePart = [&](std::string_view part) {
            write(part);
            progress.done += std::ssize(part);
            watcher.report(progress);
        };
        for (const auto& plan : plans) {
            const auto tensor = plan.source.empty() ? rotaryDivisors(model.model().spec) : weights.read(plan.source);
            writeGgufTensor(plan, tensor, threads > 0 ? static_cast<int>(threads) : usableCores(), writePart);
            write(ggufPadding(plan.stored.bytes()));
            releasePages(tensor);
        }
        checkNothingIsAt(file);  // a large model takes minutes
    });
}

// Reads the weights back from the file, whose last bytes they are, and runs them in Trainyard.
QuantizedScore scoreGgufFile(const fs::path& file, const std::vector<GgufTensorPlan>& plans,
                             const std::string& precision, LoadedModel& model, const ScoredRows& scored,
                             Strings& warnings, const Watcher& watcher) {
    const auto before = model.evaluate(scored.rows, watcher)->metrics();
    const auto mapped = mapFile(file);
    auto end = mapped.bytes.size();
    NamedTensors weights;
    for (const auto& plan : std::views::reverse(plans)) {
        watcher.report({"Reading " + file.filename().string()});
        const auto size = plan.stored.bytes();
        end -= size + ggufPadding(size).size();
        const MappedFile part{mapped.bytes.substr(end, size), mapped.owner};
        weights[plan.source] = readGgufTensor(plan, part.bytes);
        releaseMappedPages(part);
    }
    const auto rounded =
        model.loadWithWeights([&](const ParameterInfo& parameter) { return weights.at(parameter.name); });
    return compareMetrics(model, scored, before, rounded->evaluate(scored.rows, watcher)->metrics(), precision,
                          warnings);
}

// Adds the file to `written` if it is new.
fs::path writeBeside(const fs::path& file, const std::string& usualName, const std::string& text,
                     std::vector<fs::path>& written) {
    auto path = freeNameBeside(file, usualName, text);
    if (!isTakenPath(path)) replaceFile(written.emplace_back(path), text);
    return path;
}

void checkGgufRequest(const LoadedModel& model, const fs::path& file, const std::string& precision) {
    if (!exportsToGguf(model))
        throw InputError({.file = model.folder(),
                          .cause = "GGUF is for chat models, and this is an encoder, trained for " + model.task(),
                          .remedy = "Export it for transformers, to a folder"});
    if (std::ranges::count(ggufPrecisions(), precision) == 0)
        throw InputError({.cause = "GGUF cannot be written in " + inQuotes(precision),
                          .remedy = "Choose one of " + listOf(ggufPrecisions())});
    checkGgufName(file);
    checkNothingIsAt(file);
}

}

const Strings& ggufPrecisions() {
    static const Strings precisions{"f16", "q8_0", "q4_k_m"};
    return precisions;
}

bool exportsToGguf(const LoadedModel& model) { return model.model().spec.isDecoder(); }

GgufExport exportGguf(LoadedModel& model, const fs::path& file, const GgufOptions& options, const Watcher& watcher) {
    const auto& precision = options.precision;
    GgufExport result{.file = resolvePath(file)};
    checkGgufRequest(model, result.file, precision);
    const auto& source = model.model();
    const auto& settings = model.settings();

    auto metadata = ggufArchitecture(source.spec);
    const TokenizerHints hints{.modelType = valueOr<std::string>(source.config, "model_type", ""),
                               .tokenizerClass = valueOr<std::string>(source.config, "tokenizer_class", "")};
    auto vocabulary =
        ggufVocabulary(source.tokenizer, rebuiltTokenizerJson(source.tokenizerFiles, hints), source.spec.vocabulary);
    const GgufPrompt prompt(ChatFormat(source.tokenizer, source.tokenizerFiles), vocabulary, settings.data);
    metadata.merge(vocabulary.metadata);
    metadata.merge(GgufMetadata(prompt.metadata()));
    metadata.merge(generalMetadata(result.file, precision, settings.generation));
    result.warnings = vocabulary.warnings;
    std::ranges::copy(prompt.warnings(), std::back_inserter(result.warnings));

    auto stops = prompt.stopTexts();
    std::ranges::copy(settings.generation.stop, std::back_inserter(stops));
    if (!settings.generation.stop.empty())
        result.warnings.emplace_back("A GGUF file cannot hold generation.stop. The Modelfile has those texts, but "
                                     "llama.cpp has to be given them");
    const auto modelfile = modelfileText({.fileName = result.file.filename().string(),
                                          .render = [&](const Conversation& turns) { return prompt.text(turns); },
                                          .system = prompt.system(),
                                          .stops = stops,
                                          .temperature = settings.generation.temperature,
                                          .topP = settings.generation.topP},
                                         result.warnings);

    const auto facts = cardFactsOf(model, ModelUse::Export, watcher);
    // Each row's answer is written twice, so only a file that was asked for is scored whole.
    const ScoredRowsRequest toScore{.data = options.scoredData,
                                    .mostRows = options.scoredData.empty() ? 100 : SIZE_MAX};
    const auto scored = precision == "f16" ? ScoredRows() : rowsToScore(model, toScore, result.warnings);

    const auto plans = planGgufTensors(source.spec, precision);
    writeGgufFile(result.file, metadata, plans, model, watcher);
    std::vector<fs::path> written{result.file};
    try {
        if (scored.rows && !scored.rows->empty())
            result.score = scoreGgufFile(result.file, plans, precision, model, scored, result.warnings, watcher);
        const auto card = modelCard(model, facts,
                                    {.target = result.file,
                                     .setup = {.format = ExportFormat::Gguf},
                                     .quantized = result.score,
                                     .ggufPrecision = precision,
                                     .ggufCommand = llamaCliCommand(result.file.filename(), settings.generation)});
        result.modelfile = writeBeside(result.file, "Modelfile", modelfile, written);
        // A README.md would seem to describe all that is in the folder.
        result.card = writeBeside(result.file, result.file.filename().string() + ".md", card, written);
    } catch (...) {
        std::error_code absent;
        for (const auto& path : written) fs::remove(path, absent);
        throw;
    }
    result.chatCommand = llamaCliCommand(result.file, settings.generation);
    return result;
}

}
