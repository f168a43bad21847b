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
    types = torch.tensor([types])
    sees = torch.ones(len(ids), len(ids)).tril().bool() | (types != {target})
    output = model(
        input_ids=torch.tensor([ids]),
        attention_mask=torch.where(sees, 0.0, -1e9)[None, None],
        token_type_ids=types,
        position_ids=torch.tensor([positions]) + {first},
    )
    return int(output.logits[0, -1].argmax())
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
        if (!canRun(setup)) return "";
        const auto& search = m_infilling.search();
        const bool continues = m_infilling.firstTargetPosition(1) > 0;
        const bool hasOneSource = m_infilling.sourceCount() == 1;
        const auto example = join(Strings(m_infilling.sourceCount(), "\"Your text goes here\""), ", ");
        const std::map<std::string, std::string> values{{"start", std::to_string(search.start)},
                                                        {"separator", std::to_string(search.end)},
                                                        {"mask", std::to_string(m_infilling.infillSpec().maskToken)},
                                                        {"target", std::to_string(m_infilling.infillSpec().targetType)},
                                                        {"first", std::to_string(m_model.spec.firstPosition)},
                                                        {"longest", std::to_string(m_infilling.evenSourceLength())},
                                                        {"sourceStart", continues ? "len(ids)" : "1"},
                                                        {"outputStart", continues ? "len(ids)" : "0"},
                                                        {"steps", std::to_string(search.steps)},
                                                        {"sources", hasOneSource ? "[text]" : "text"},
                                                        {"example", hasOneSource ? example : "[" + example + "]"}};
        const bool isOnnx = setup.format == ExportFormat::Onnx;
        return (isOnnx ? "" : "import torch\n") + loadingLines(setup, "ForMaskedLM") +
               filledIn(isOnnx ? nextTokenWithOnnx : nextTokenWithTorch, values) + filledIn(greedyWriting, values);
    }

    Strings snippetLimits(const SnippetSetup& setup) const override {
        if (!canRun(setup))
            return {"This model has learnt token type embeddings, for which transformers has no place in its family. "
                    "Run it in Trainyard, or export it for ONNX."};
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
    // These families have no token types in transformers.
    bool canRun(const SnippetSetup& setup) const {
        const auto& type = m_model.family->modelType;
        return setup.format == ExportFormat::Onnx || (type != "distilbert" && type != "mpnet" && type != "modernbert");
    }

    const Infilling& m_infilling;
    const ModelSource& m_model;
};

}

std::shared_ptr<const TaskExport> makeGenerationExport(const Infilling& infilling, const ModelSource& model) {
    return std::make_shared<GenerationExport>(infilling, model);
}

}
