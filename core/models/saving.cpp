#include "core/models/saving.h"

#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/formats/safetensors.h"
#include "core/models/causal_lm_head.h"
#include "core/models/pooling_layer.h"
#include "core/models/tensor_files.h"
#include "core/models/weights.h"
#include "core/text/learnt_spacing.h"
#include "core/text/tokenizer_settings.h"

#include <algorithm>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

std::string nameInFiles(const ModelSource& model, const Head& head, const std::string& name) {
    return head.storesBareEncoder() ? bareStoredName(*model.family, name) : storedName(*model.family, name);
}

// transformers gives a bare encoder a pooler, and warns if it has no weights. Nothing here reads or trains it, so the
// base's is passed on.
void addPoolerOfBase(NamedTensors& tensors, const ModelSource& model) {
    if (model.poolsByMean) return;  // its pooler is part of the pooling layer
    try {
        for (const auto& [name, tensor] : readWeightFiles(model))
            if (name.starts_with("pooler.")) tensors.emplace(name, makeTensor(tensor.shape, toFloats(tensor)));
    } catch (const InputError&) {
        return;  // the base has been deleted since it was loaded, and the vectors don't need it
    }
}

// The narrowest type that holds all the tensors.
const char* commonTypeName(const DecoderWeights& weights) {
    const auto allAre = [&](ElementType type) {
        return std::ranges::all_of(weights.parameters(),
                                   [&](const auto& each) { return weights.typeOf(each.name) == type; });
    };
    if (allAre(ElementType::BFloat16)) return "bfloat16";
    return allAre(ElementType::Float16) ? "float16" : "float32";
}

void writeDecoderWeights(const fs::path& file, const Family& family, const DecoderWeights& weights) {
    // With the wider types first, every tensor is aligned.
    auto parameters = weights.parameters();
    std::ranges::stable_sort(parameters, std::greater(),
                             [&](const auto& each) { return elementSize(weights.typeOf(each.name)); });
    std::vector<std::pair<std::string, TensorData>> listing;
    for (auto [name, shape, trainable] : parameters) {
        if (isStoredTransposed(family, name, shape.size())) std::ranges::reverse(shape);
        listing.emplace_back(storedName(family, name), TensorData{.shape = shape, .type = weights.typeOf(name)});
    }
    OutputFile output(file);
    output.write(safetensorsHeader(listing));
    for (const auto& [name, shape, trainable] : parameters) {
        const auto tensor = weights.read(name);
        forEachPart(
            isStoredTransposed(family, name, shape.size()) ? transposedMatrix(tensor) : tensor,
            [&](const TensorData& part) { output.write({static_cast<const char*>(part.bytes), byteSize(part)}); });
    }
    output.sync();
}

// The usual short names, such as q_proj, if the adapter is on every layer. Servers look for those.
Strings decoderTargetsOf(const ModelSource& model, const Strings& fullNames) {
    const auto endsIn = [](const std::string& end) {
        return [ending = "." + end](const std::string& name) { return name.ends_with(ending); };
    };
    Strings modules;
    for (const auto& [ours, theirs] : model.family->modules) modules.push_back(theirs);
    Strings targets;
    for (const auto& module : modules) {
        const auto layers = std::ranges::count_if(fullNames, endsIn(module));
        if (layers == 0) continue;
        if (layers < model.spec.layers) return fullNames;
        const auto last = split(module, ".").back();
        targets.push_back(std::ranges::count_if(modules, endsIn(last)) == 1 ? last : module);
    }
    return targets;
}

}

void saveTokenizer(const fs::path& folder, const ModelSource& model) {
    const std::string settings = "tokenizer_config.json";
    const bool statesLength = model.savedMaxLength > 0 && model.savedMaxLength != model.tokenizer.statedLength;
    for (const auto& [name, contents] : model.tokenizerFiles)
        if (!statesLength || name != settings) writeFile(folder / name, contents);
    if (statesLength) writeFile(folder / settings, settingsWithMaxLength(model.tokenizerFiles, model.savedMaxLength));
}

void saveConfigAndTokenizer(const fs::path& folder, const ModelSource& model, const Head& head,
                            const NamedTensors& weights, const char* type) {
    auto config = model.config;
    for (const auto* stale : {"_name_or_path", "_num_labels", "num_labels", "torch_dtype", "transformers_version",
                              "auto_map", poolingKey, spacingKey})
        config.erase(stale);
    config["model_type"] = model.family->modelType;
    config["dtype"] = type;
    const bool addsLayer = needsPoolingLayer(head, *model.family);
    if (addsLayer || model.poolsByMean) {
        config[model.family->layerCountKey] = model.spec.layers + (addsLayer ? 1 : 0);
        if (model.family->layerCountKey != "num_hidden_layers") config.erase("num_hidden_layers");  // an alias
    }
    if (addsLayer) config[poolingKey] = "mean";
    head.describe(config, model, weights);
    writeFile(folder / "config.json", jsonText(config));
    saveTokenizer(folder, model);
}

void saveDecoder(const fs::path& folder, const ModelSource& model, const DecoderWeights& weights) {
    writeDecoderWeights(folder / "model.safetensors", *model.family, weights);
    saveConfigAndTokenizer(folder, model, CausalLmHead(), {}, commonTypeName(weights));
}

void saveModel(const fs::path& folder, const ModelSource& model, const Head& head, NamedTensors weights,
               const std::optional<LoraSpec>& lora) {
    if (model.spec.isDecoder()) {
        saveDecoder(folder, model, DecoderWeights(model.spec, weights, lora));
        return;
    }
    head.toStoredUnits(weights);
    if (needsPoolingLayer(head, *model.family)) addPoolingLayer(weights, model.spec);
    head.writeOwnFiles(folder, model, weights);
    NamedTensors tensors;
    for (const auto& [name, tensor] : weights) tensors[nameInFiles(model, head, name)] = tensor;
    if (head.storesBareEncoder()) addPoolerOfBase(tensors, model);
    if (lora) mergeAdapters(tensors, lora->alpha / static_cast<double>(lora->rank));
    writeSafetensors(folder / "model.safetensors", tensors);
    saveConfigAndTokenizer(folder, model, head, weights);
}

bool adapterNeedsConfig(const ModelSource& model, const Head& head) {
    const auto settings = model.tokenizerFiles.find("tokenizer_config.json");
    return !(model.spec.isDecoder() || head.storesBareEncoder()) || settings == model.tokenizerFiles.end() ||
           !parseJsonObject(settings->second, settings->first).contains("tokenizer_class");
}

void saveAdapter(const fs::path& folder, const ModelSource& model, const Head& head, NamedTensors trained,
                 const LoraSpec& lora, const AdapterBase& base) {
    head.toStoredUnits(trained);
    if (needsPoolingLayer(head, *model.family)) addPoolingLayer(trained, model.spec);
    head.writeOwnFiles(folder, model, trained);
    const auto peft = head.peft(*model.family);
    NamedTensors tensors;
    Strings targets;  // full names: peft matches by suffix, and two modules' names end in output.dense
    for (const auto& [ownName, tensor] : trained) {
        const auto name = nameInFiles(model, head, ownName);
        tensors["base_model.model." + name] = tensor;
        if (const auto end = name.find(".lora_A"); end != std::string::npos) targets.push_back(name.substr(0, end));
    }
    writeSafetensors(folder / "adapter_model.safetensors", tensors);
    Json options{{"peft_type", "LORA"},
                 {"task_type", peft.taskType},
                 {"base_model_name_or_path", base.name},
                 {"revision", base.revision.empty() ? Json() : Json(base.revision)},
                 {"r", lora.rank},
                 {"lora_alpha", lora.alpha},
                 {"lora_dropout", lora.dropout},
                 {"bias", "none"},
                 {"inference_mode", true},
                 {"target_modules", model.spec.isDecoder() ? decoderTargetsOf(model, targets) : targets},
                 {"modules_to_save", peft.modulesToSave}};
    if (model.family->transposedMatrices) options["fan_in_fan_out"] = true;
    writeFile(folder / "adapter_config.json", jsonText(options));
    if (head.storesBareEncoder() && !adapterNeedsConfig(model, head))
        saveTokenizer(folder, model);
    else
        saveConfigAndTokenizer(folder, model, head, trained);
}

}
