#include "core/models/saving.h"

#include "core/base/files.h"
#include "core/formats/safetensors.h"
#include "core/models/weights.h"

namespace trainyard {
namespace {

namespace fs = std::filesystem;

void describeWriter(Json& config, const ModelSource& model, const NamedTensors& weights) {
    for (const auto* stale : {"problem_type", "id2label", "label2id"}) config.erase(stale);
    config["architectures"] = {model.family->className + "ForMaskedLM"};
    config["tie_word_embeddings"] = !weights.contains("writer.output.weight");
    if (const auto types = weights.find("embeddings.type.weight"); types != weights.end())
        config[model.family->typeCountKey] = types->second.shape[0];
}

void describeClassifier(Json& config, const ModelSource& model, const LabelSet& labels) {
    config["architectures"] = {model.family->className + "ForSequenceClassification"};
    config["problem_type"] = labels.multiLabel ? "multi_label_classification" : "single_label_classification";
    // Built as lists: an ordered object looks through all its keys for each one that is added.
    std::vector<std::pair<std::string, Json>> names;
    std::vector<std::pair<std::string, Json>> ids;
    for (std::size_t id = 0; id < labels.names.size(); ++id) {
        names.emplace_back(std::to_string(id), labels.names[id]);
        ids.emplace_back(labels.names[id], id);
    }
    config["id2label"] = Json::object_t(names.begin(), names.end());
    config["label2id"] = Json::object_t(ids.begin(), ids.end());
}

void saveConfigAndTokenizer(const fs::path& folder, const ModelSource& model, const LabelSet& labels,
                            const NamedTensors& weights) {
    auto config = model.config;
    for (const auto* stale :
         {"_name_or_path", "_num_labels", "num_labels", "torch_dtype", "transformers_version", "auto_map"})
        config.erase(stale);
    config["model_type"] = model.family->modelType;
    config["dtype"] = "float32";
    labels.names.empty() ? describeWriter(config, model, weights) : describeClassifier(config, model, labels);
    writeFile(folder / "config.json", jsonText(config));
    for (const auto& [name, contents] : model.tokenizerFiles) writeFile(folder / name, contents);
}

}

void saveModel(const fs::path& folder, const ModelSource& model, const LabelSet& labels, const NamedTensors& weights,
               const std::optional<LoraSpec>& lora) {
    NamedTensors tensors;
    for (const auto& [name, tensor] : weights) tensors[storedName(*model.family, name)] = tensor;
    if (lora) mergeAdapters(tensors, lora->alpha / static_cast<double>(lora->rank));
    writeSafetensors(folder / "model.safetensors", tensors);
    saveConfigAndTokenizer(folder, model, labels, weights);
}

void saveAdapter(const fs::path& folder, const ModelSource& model, const LabelSet& labels, const NamedTensors& trained,
                 const LoraSpec& lora, const AdapterBase& base) {
    NamedTensors tensors;
    Strings targets;  // whole names: peft matches by ending, and output.dense ends two modules' names
    for (const auto& [ownName, tensor] : trained) {
        const auto name = storedName(*model.family, ownName);
        tensors["base_model.model." + name] = tensor;
        if (const auto end = name.find(".lora_A"); end != std::string::npos) targets.push_back(name.substr(0, end));
    }
    writeSafetensors(folder / "adapter_model.safetensors", tensors);
    writeFile(folder / "adapter_config.json",
              jsonText({{"peft_type", "LORA"},
                        {"task_type", labels.names.empty() ? Json() : Json("SEQ_CLS")},
                        {"base_model_name_or_path", base.name},
                        {"revision", base.revision.empty() ? Json() : Json(base.revision)},
                        {"r", lora.rank},
                        {"lora_alpha", lora.alpha},
                        {"lora_dropout", lora.dropout},
                        {"bias", "none"},
                        {"inference_mode", true},
                        {"target_modules", targets},
                        {"modules_to_save", labels.names.empty() ? Json() : Json(model.family->headModules)}}));
    saveConfigAndTokenizer(folder, model, labels, trained);
}

}
