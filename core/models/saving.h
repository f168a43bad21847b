#pragma once

#include "core/models/decoder_weights.h"
#include "core/models/head.h"

// The tensors here go by the backend's names.
namespace trainyard {

// Writes config.json, model.safetensors and the tokenizer, as transformers loads them. Adapters are merged in.
void saveModel(const std::filesystem::path& folder, const ModelSource& model, const Head& head, NamedTensors weights,
               const std::optional<LoraSpec>& lora);
// The same for a decoder, a tensor at a time.
void saveDecoder(const std::filesystem::path& folder, const ModelSource& model, const DecoderWeights& weights);
void saveTokenizer(const std::filesystem::path& folder, const ModelSource& model);
// All of those files but the weights, whose `type` config.json states.
void saveConfigAndTokenizer(const std::filesystem::path& folder, const ModelSource& model, const Head& head,
                            const NamedTensors& weights, const char* type = "float32");

struct AdapterBase {
    std::string name;
    std::string revision;
};

// transformers takes a folder with a config.json for a whole model, so an adapter is better without one, unless the
// head or the choice of the tokenizer's class depends on it.
bool adapterNeedsConfig(const ModelSource& model, const Head& head);
// Writes the adapters and the head, as peft loads them, with the tokenizer and any config.json.
void saveAdapter(const std::filesystem::path& folder, const ModelSource& model, const Head& head, NamedTensors trained,
                 const LoraSpec& lora, const AdapterBase& base);

}
