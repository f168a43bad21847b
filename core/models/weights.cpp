#include "core/models/weights.h"

#include "core/formats/safetensors.h"
#include "core/formats/torch_file.h"

#include <format>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

void readInto(NamedTensors& tensors, const Family& family, const fs::path& file) {
    for (auto& [name, tensor] : file.extension() == ".bin" ? readTorchFile(file) : readSafetensors(file))
        tensors[bareName(family, name)] = std::move(tensor);
}

const TensorData& storedTensor(const NamedTensors& tensors, const Family& family, const ParameterInfo& parameter,
                               const fs::path& file) {
    const auto name = storedName(family, parameter.name);
    const auto found = tensors.find(bareName(family, name));
    if (found == tensors.end())
        throw InputError({.file = file,
                          .cause = std::format("The weights lack the tensor {}", name),
                          .remedy = "Check that they belong to the config.json beside them, and are not quantized"});
    if (found->second.shape != parameter.shape)
        throw InputError({.file = file,
                          .cause = std::format("The tensor {} has the shape {}, but config.json calls for {}", name,
                                               shapeText(found->second.shape), shapeText(parameter.shape))});
    return found->second;
}

TensorData withRowsInOrder(const TensorData& tensor, const Strings& from, const Strings& to) {
    const auto values = toFloats(tensor);
    const auto width = std::ssize(values) / std::ssize(from);
    std::vector<float> ordered;
    for (const auto& label : to) {
        const auto row = values.begin() + (std::ranges::find(from, label) - from.begin()) * width;
        ordered.insert(ordered.end(), row, row + width);
    }
    return makeTensor(tensor.shape, std::move(ordered));
}

// With no position or type signal at first, a model starts as a bag of words, which little data can train.
std::optional<TensorData> scratchWeights(const ParameterInfo& parameter) {
    if (parameter.name != "embeddings.position.weight" && parameter.name != "embeddings.type.weight")
        return std::nullopt;
    return makeTensor(parameter.shape, std::vector<float>(elementCount(parameter.shape)));
}

// New rows repeat the last one, or are zero, so that the model starts out as it was.
TensorData withTypeRows(const NamedTensors& stored, const ModelSource& model, const ParameterInfo& parameter) {
    const auto width = parameter.shape[1];
    std::vector<float> values;
    if (model.spec.tokenTypes > 0)
        values = toFloats(storedTensor(stored, *model.family, {parameter.name, {model.spec.tokenTypes, width}},
                                       model.weightFiles.front()));
    while (std::ssize(values) < elementCount(parameter.shape))
        values.push_back(model.spec.tokenTypes > 0 ? values[values.size() - width] : 0);
    return makeTensor(parameter.shape, std::move(values));
}

std::unique_ptr<Learner> loadWriter(const NamedTensors& stored, const ModelSource& model, const LearnerSpec& spec,
                                    const WeightSource& newWeights, Strings& notes) {
    const auto& family = *model.family;
    const auto has = [&](const std::string& name) {
        return stored.contains(bareName(family, storedName(family, name)));
    };
    const bool hasHead = has("writer.dense.weight");
    notes.emplace_back(hasHead ? "The output layer starts from the model's own language head"
                               : "The model has no language head, so a new one is trained");
    if (const auto added = spec.encoder.tokenTypes - model.spec.tokenTypes; added > 0)
        notes.push_back(std::format("The model gets {}", countOf(added, "more type embedding")));
    return makeLearner(spec, [&](ParameterInfo parameter) -> std::optional<TensorData> {
        auto& name = parameter.name;
        if (name == "embeddings.type.weight") return withTypeRows(stored, model, parameter);
        if (name == "writer.output.weight" && !has(name)) name = "embeddings.token.weight";
        if (name.find(".lora_") != std::string::npos || (name.starts_with("writer.") && !hasHead))
            return newWeights(parameter);
        return storedTensor(stored, family, parameter, model.weightFiles.front());
    });
}

}

void mergeAdapters(NamedTensors& tensors, double scale) {
    const std::string downSuffix = "lora_A.weight";
    for (const auto& [name, down] : NamedTensors(tensors)) {
        if (!name.ends_with(downSuffix)) continue;
        const auto module = name.substr(0, name.size() - downSuffix.size());
        const auto up = tensors[module + "lora_B.weight"];
        auto& weight = tensors[module + "weight"];
        if (down.shape.size() != 2 || weight.shape.size() != 2 || down.shape[1] != weight.shape[1] ||
            up.shape != Shape{weight.shape[0], down.shape[0]})
            throw InputError({.cause = std::format("The adapter {} does not fit its base model", name)});
        const auto rank = down.shape[0];
        const auto inputs = down.shape[1];
        const auto downValues = toFloats(down);
        const auto upValues = toFloats(up);
        auto values = toFloats(weight);
        for (std::int64_t i = 0; i < std::ssize(upValues); ++i) {
            const auto factor = static_cast<float>(scale) * upValues[i];
            for (std::int64_t column = 0; column < inputs; ++column)
                values[i / rank * inputs + column] += factor * downValues[i % rank * inputs + column];
        }
        weight = makeTensor(weight.shape, std::move(values));
        tensors.erase(module + "lora_B.weight");
        tensors.erase(name);
    }
}

std::unique_ptr<Learner> loadLearner(const ModelSource& model, const LearnerSpec& spec, const Strings& labels,
                                     Strings& notes, const std::vector<float>& newHeadBias) {
    const auto newWeights = [&](const ParameterInfo& parameter) -> std::optional<TensorData> {
        if ((parameter.name == "head.output.bias" || parameter.name == "writer.output.bias") && !newHeadBias.empty())
            return makeTensor(parameter.shape, newHeadBias);
        return spec.infilling ? std::nullopt : scratchWeights(parameter);  // a writer needs its positions at once
    };
    if (model.weightFiles.empty()) return makeLearner(spec, newWeights);
    const auto& family = *model.family;
    NamedTensors stored;
    for (const auto& file : model.weightFiles) readInto(stored, family, file);
    for (const auto& adapter : model.adapters) {
        readInto(stored, family, adapter.file);
        mergeAdapters(stored, adapter.scale);
    }

    if (spec.infilling) return loadWriter(stored, model, spec, newWeights, notes);

    const auto ownLabels = headLabels(model);
    const bool keepsHead = std::ranges::is_permutation(ownLabels, labels);
    const bool keepsDense = keepsHead || stored.contains(bareName(family, storedName(family, "head.dense.weight")));
    if (keepsHead)
        notes.emplace_back("The model's classification head has these labels already, and is kept");
    else if (!ownLabels.empty())
        notes.push_back(std::format("The model's classification head is for other labels ({}), so a new one is trained",
                                    listOf(ownLabels, 4)));

    return makeLearner(spec, [&](const ParameterInfo& parameter) -> std::optional<TensorData> {
        const bool isOutput = parameter.name.starts_with("head.output");
        if (parameter.name.find(".lora_") != std::string::npos || (isOutput && !keepsHead) ||
            (parameter.name.starts_with("head.dense") && !keepsDense))
            return newWeights(parameter);
        const auto& tensor = storedTensor(stored, family, parameter, model.weightFiles.front());
        return isOutput ? withRowsInOrder(tensor, ownLabels, labels) : tensor;
    });
}

void restoreTrainable(Learner& learner, const Family& family, const fs::path& file) {
    NamedTensors stored;
    readInto(stored, family, file);
    NamedTensors weights;
    for (const auto& parameter : learner.parameters())
        if (parameter.trainable) weights[parameter.name] = storedTensor(stored, family, parameter, file);
    learner.setWeights(weights);
}

}
