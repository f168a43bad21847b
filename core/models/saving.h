#pragma once

#include "core/data/examples.h"
#include "core/models/model_source.h"

// The tensors here go by the backend's names. A model with no labels is one that writes.
namespace trainyard {

// Writes config.json, model.safetensors and the tokenizer, as transformers loads them. Adapters are merged in.
void saveModel(const std::filesystem::path& folder, const ModelSource& model, const LabelSet& labels,
               const NamedTensors& weights, const std::optional<LoraSpec>& lora);

struct AdapterBase {
    std::string name;
    std::string revision;
};

// Writes the adapters and the head, as peft loads them, with config.json and the tokenizer.
void saveAdapter(const std::filesystem::path& folder, const ModelSource& model, const LabelSet& labels,
                 const NamedTensors& trained, const LoraSpec& lora, const AdapterBase& base);

}
