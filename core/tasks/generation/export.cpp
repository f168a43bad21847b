#include "core/tasks/generation/export.h"

#include "core/tasks/snippets.h"

#include <format>

namespace trainyard {
namespace {

constexpr std::string_view nextTokenWithOnnx = R"(

def next_token(ids, types, positions):
    inputs = {"input_ids": [ids], "attention_mask": [[1] * len(ids)], "token_type_ids": [types], "position_ids": [positions]}
    return int(session.run(["logits"], inputs)[0][0].argmax())
)";

constexpr std::string_view nextTokenWithTorch = R"(

def next_token(ids, types, positions):
    """A token sees the sources, and the output up to itself."""
    ids, types, positions = torch.tensor([ids]), torch.tensor([types]), torch.tensor([positions])
    sees = torch.ones(ids.numel(), ids.numel()).tril().bool() | (types != {target})
    mask = torch.where(sees, 0.0, -1e9)[None, None]
{masking}    output = model({tokens}, attention_mask=mask, position_ids=positions + {first})
    return int(output.logits[0, -1].argmax())
)";

constexpr std::string_view wholeModelWeights = R"(weights = load_file(f"{folder}/model.safetensors")
)";

// An adapter lacks the types if the embeddings were frozen. They are then those of its base, or zeros.
constexpr std::string_view adapterWeights = R"(weights = load_file(f"{folder}/adapter_model.safetensors")
name, revision = adapter.base_model_name_or_path, adapter.revision
if hasattr(AutoConfig.from_pretrained(name, revision=revision), "added_type_vocab_size"):
    weights = load_file(cached_file(name, "model.safetensors", revision=revision)) | weights
)";

constexpr std::string_view typeAdding =
    R"(tables = [each for key, each in weights.items() if "token_type_embeddings" in key]


def vectors_of(ids, types):
    """transformers has no token types in this family, so they are added here."""
    vectors = model.get_input_embeddings()(ids)
    return vectors + tables[-1][types.clamp(max=len(tables[-1]) - 1)] if tables else vectors
)";

constexpr std::string_view slidingWindowMasking =
    R"(    is_near = (positions - positions.T).abs() < {window}
    mask = {"full_attention": mask, "sliding_attention": mask.where(is_near, -1e9)}
)";

// transformers' MPNet measures its distances by the tokens' order alone.
constexpr std::string_view relativeBiasMasking = R"(    encoder = model.mpnet.encoder
    bias = encoder.relative_attention_bias(encoder.relative_position_bucket(positions - positions.T))
    encoder.compute_position_bias = lambda hidden: bias.permute(2, 0, 1)[None]
)";

constexpr std::string_view greedyWriting = R"(

def write(sources):
    """Each step fills in a mask token at the end of the output."""
    start, separator, mask = {start}, {separator}, {mask}
    ids, types, positions = [start], [0], [0]
    for number, source in enumerate(sources):
        tokens = tokenizer(source, add_special_tokens=False, split_special_tokens=True).input_ids[:{longest}] + [separator]
        positions += range({sourceStart}, {sourceStart} + len(tokens))
        ids, types = ids + tokens, types + [number] * len(tokens)
    first, output = {outputStart}, [start]
    while len(output) <= {steps}:
        slots = range(first, first + len(output) + 1)
        token = next_token([*ids, *output, mask], types + [{target}] * len(slots), [*positions, *slots])
        if token == separator:
            break
        output.append(token)
    return tokenizer.decode(output, skip_special_tokens=True)


def predict(texts):
    return [{"output": write({sources})} for text in texts]


print(predict([{example}]))
)";

class GenerationExport final : public TaskExport {
public:
    GenerationExport(const Infilling& infilling, const ModelSource& model) : m_infilling(infilling), m_model(model) {}

    std::string pipelineTag() const override { return "text-generation"; }
    std::string purpose() const override {
        const auto count = m_infilling.sourceCount();
        return "writes a text from " + (count == 1 ? "another" : std::format("{} others", count));
    }

    Json answerSchemas() const override { return {{"output", {{"type", "string"}}}}; }

    std::string snippet(const SnippetSetup& setup) const override {
        const auto& search = m_infilling.search();
        const bool continues = m_infilling.firstTargetPosition(1) > 0;
        const bool hasOneSource = m_infilling.sourceCount() == 1;
        const auto example = join(Strings(m_infilling.sourceCount(), "\"Your text goes here\""), ", ");
        const std::map<std::string, std::string> values{{"start", std::to_string(search.start)},
                                                        {"separator", std::to_string(search.end)},
                                                        {"mask", std::to_string(m_infilling.infillSpec().maskToken)},
                                                        {"target", std::to_string(m_infilling.infillSpec().targetType)},
                                                        {"longest", std::to_string(m_infilling.evenSourceLength())},
                                                        {"sourceStart", continues ? "len(ids)" : "1"},
                                                        {"outputStart", continues ? "len(ids)" : "0"},
                                                        {"steps", std::to_string(search.steps)},
                                                        {"sources", hasOneSource ? "[text]" : "text"},
                                                        {"example", hasOneSource ? example : "[" + example + "]"}};
        const bool isOnnx = setup.format == ExportFormat::Onnx;
        return (isOnnx ? loadingLines(setup, "") + std::string(nextTokenWithOnnx) : torchLines(setup)) +
               filledIn(greedyWriting, values);
    }

    Strings snippetLimits(const SnippetSetup& /*setup*/) const override {
        Strings limits;
        if (const auto& search = m_infilling.search(); search.beams > 1 || search.noRepeatNgram > 0)
            limits.emplace_back("The snippet always takes the likeliest token. Trainyard applies the run's beam search "
                                "and its ban on repeats.");
        if (m_infilling.sourceCount() > 1)
            limits.emplace_back(
                "The snippet gives each source the same room. Trainyard lets a long one use what a short "
                "one leaves.");
        limits.emplace_back(
            "The snippet's output is the tokenizer's. Trainyard spaces it as the training data did, and "
            "shows unknown tokens.");
        return limits;
    }

    void addOnnxOutputs(OnnxGraph& graph, const OnnxValue& logits) const override {
        graph.addOutput({"logits",
                         OnnxType::Float,
                         {"batch", m_model.spec.vocabulary},
                         "Each token's score for the place of a row's last token, which is the mask"},
                        logits);
    }

private:
    bool hasTypesInTransformers() const { return m_model.family->typeCountKey == "type_vocab_size"; }

    std::string masking() const {
        const auto& block = m_model.spec.block;
        if (block.relativeBuckets > 0) return std::string(relativeBiasMasking);
        if (block.slidingWindow == 0) return "";
        return filledIn(slidingWindowMasking, {{"window", std::to_string(block.slidingWindow)}});
    }

    // Loads the model, and defines next_token().
    std::string torchLines(const SnippetSetup& setup) const {
        const bool isAdapter = setup.format == ExportFormat::Peft;
        auto lines = loadingLines(setup, "ForMaskedLM");
        if (!hasTypesInTransformers())
            lines = std::format("from safetensors.torch import load_file\n{}{}{}{}",
                                isAdapter ? "from transformers.utils import cached_file\n" : "", lines,
                                isAdapter ? adapterWeights : wholeModelWeights, typeAdding);
        return "import torch\n" + lines +
               filledIn(nextTokenWithTorch,
                        {{"target", std::to_string(m_infilling.infillSpec().targetType)},
                         {"first", std::to_string(m_model.spec.firstPosition)},
                         {"masking", masking()},
                         {"tokens", hasTypesInTransformers() ? "input_ids=ids, token_type_ids=types"
                                                             : "inputs_embeds=vectors_of(ids, types)"}});
    }

    const Infilling& m_infilling;
    const ModelSource& m_model;
};

}

std::shared_ptr<const TaskExport> makeGenerationExport(const Infilling& infilling, const ModelSource& model) {
    return std::make_shared<GenerationExport>(infilling, model);
}

}
