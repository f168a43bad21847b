#include "core/predict/onnx_export.h"

#include "core/base/files.h"
#include "core/models/saving.h"
#include "core/predict/model_card.h"
#include "core/predict/onnx_heads.h"
#include "core/tasks/finite.h"
#include "core/tasks/long_texts.h"

#include <format>

namespace trainyard {
namespace {

bool takesTokenTypes(const LearnerSpec& spec, const Tokenizer& tokenizer) {
    // An embedder reads one text at a time, but callers pass on whatever its tokenizer gives.
    return spec.infilling || (spec.encoder.tokenTypes > 1 && tokenizer.sequenceTemplate().secondTypeFrom);
}

// For programs that have only the one file.
std::map<std::string, std::string> onnxMetadata(const LoadedModel& model, const Json& config) {
    std::map<std::string, std::string> metadata{{"task", model.task()},
                                                {"max_length", std::to_string(model.dataSettings().maxLength)}};
    if (config.contains("id2label") && !model.labels().names.empty())
        metadata["id2label"] = trimmed(jsonText(config["id2label"], -1));
    if (const auto least = model.leastConfidence()) metadata["min_confidence"] = std::format("{}", *least);
    return metadata;
}

void addConfidenceOutputs(OnnxGraph& graph, const TaskExport& task, double least) {
    const auto confidence = task.onnxConfidence(graph);
    if (confidence.empty()) return;
    graph.addOutput({"confidence", OnnxType::Float, {"batch"}, "The probability of the answer's least certain choice"},
                    confidence);
    const auto isSure = graph.node("GreaterOrEqual", {confidence, graph.number(static_cast<float>(least))});
    graph.addOutput({"unsure", OnnxType::Bool, {"batch"}, std::format("Whether that is below {}", least)},
                    graph.node("Not", {isSure}));
}

}

OnnxExport exportOnnx(LoadedModel& model, const std::filesystem::path& folder, const OnnxOptions& options,
                      const Watcher& watcher) {
    const auto& source = model.model();
    const auto task = model.predictor().exportDetails();
    if (source.spec.isDecoder() || !task)
        throw InputError({.file = model.folder(),
                          .cause = "ONNX is for encoders, and this is a chat model",
                          .remedy = "Export it as GGUF, or for transformers"});
    checkIsNewOrEmptyFolder(folder);
    const auto& head = model.predictor().head();
    auto weights = model.learner().weights();
    checkFiniteForExport(weights, model.folder());
    head.toStoredUnits(weights);

    OnnxExport result{.file = resolvePath(folder) / onnxFileName};
    if (readsInWindows(model.dataSettings()))
        result.warnings.emplace_back("This model reads long texts in windows, which the graph does not do for you. Any "
                                     "scores were measured with the windows");
    if (options.int8) result.score = scoreInt8(model, {.data = options.scoredData}, result.warnings, watcher);

    watcher.report({"Writing the weights"});
    const auto spec = model.networkSpec();
    const SnippetSetup setup{.format = ExportFormat::Onnx,
                             .takesTypes = takesTokenTypes(spec, source.tokenizer),
                             .isInt8 = options.int8,
                             .leastConfidence = model.leastConfidence()};
    OnnxGraph graph;
    OnnxLayers layers(graph, weights, spec.encoder.normEpsilon);
    const auto encoding = addOnnxEncoder(layers, spec, {.takesTypes = setup.takesTypes, .int8 = options.int8});
    task->addOnnxOutputs(graph, addOnnxHead(layers, spec, *task, encoding));
    if (setup.leastConfidence) addConfidenceOutputs(graph, *task, *setup.leastConfidence);

    const auto card = modelCard(model, cardFactsOf(model, ModelUse::ExportOnnx, watcher),
                                {.target = folder, .setup = setup, .graph = &graph, .quantized = result.score});
    replaceFolder(resolvePath(folder), [&](const std::filesystem::path& partial) {
        saveConfigAndTokenizer(partial, source, head, weights);
        graph.write(partial / onnxFileName, onnxMetadata(model, readJsonObject(partial / "config.json")));
        writeFile(partial / modelCardFileName, card);
        watcher.report({"Writing the weights"});
    });
    return result;
}

}
