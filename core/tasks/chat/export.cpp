#include "core/tasks/chat/export.h"

#include "core/tasks/snippets.h"

#include <format>

namespace trainyard {
namespace {

constexpr std::string_view replying = R"(

def reply(text):
{prompting}
    output = model.generate(**inputs, {options})
    return tokenizer.decode(output[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True){trimming}


def predict(texts):
    return [{"output": reply(text)} for text in texts]


print(predict(["Your text goes here"]))
)";

constexpr std::string_view promptingWithTemplate = R"(    messages = [{system}{"role": "user", "content": text}]
    inputs = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"))";

// The base model's generation_config.json may ask for sampling or a penalty, so each of those is stated.
std::string generationOptions(const CompletionSpec& spec) {
    const auto& [temperature, topP] = spec.sampling;
    Strings stopTokens;
    for (const auto token : spec.stopTokens) stopTokens.push_back(std::to_string(token));
    return std::format(
        "max_new_tokens={}, eos_token_id=[{}], repetition_penalty=1.0, {}", spec.maxNewTokens, join(stopTokens, ", "),
        temperature > 0 ? std::format("do_sample=True, temperature={:#}, top_p={:#}, top_k=0", temperature, topP)
                        : "do_sample=False");
}

std::string answerTrimming(const CompletionSpec& spec) {
    std::string calls;
    if (!spec.answerPrefix.empty()) calls += std::format(".removeprefix({})", pythonText(spec.answerPrefix));
    for (const auto& stop : spec.stopTexts) calls += std::format(".split({})[0]", pythonText(stop));
    if (!spec.answerSuffix.empty()) calls += std::format(".removesuffix({})", pythonText(spec.answerSuffix));
    return calls;
}

class ChatExport final : public TaskExport {
public:
    explicit ChatExport(const ChatPredictor& predictor) : m_predictor(predictor) {}

    std::string pipelineTag() const override { return "text-generation"; }
    std::string purpose() const override {
        return m_predictor.continuesText() ? "continues a text" : "answers messages";
    }

    Json answerSchemas() const override {
        return {{"output", {{"type", "string"}}},
                {"stopped_by", {{"type", "string"}, {"description", "What cut the answer short, if anything did"}}},
                {"prompt_cut",
                 {{"type", "boolean"}, {"description", "True if the text was too long, and lost its middle"}}}};
    }

    std::string snippet(const SnippetSetup& setup) const override {
        const auto& spec = m_predictor.prompting().completionSpec();
        return loadingLines(setup, "ForCausalLM") + filledIn(replying, {{"prompting", promptingLines()},
                                                                        {"options", generationOptions(spec)},
                                                                        {"trimming", answerTrimming(spec)}});
    }

    Strings snippetLimits(const SnippetSetup& /*setup*/) const override {
        return {
            "The snippet passes a text on as it is. Trainyard shortens one that is too long for the model, and keeps "
            "the names of special tokens in it as plain text."};
    }

private:
    std::string promptingLines() const {
        if (m_predictor.continuesText()) return R"(    inputs = tokenizer(text, return_tensors="pt"))";
        const auto& system = m_predictor.systemPrompt();
        return filledIn(
            promptingWithTemplate,
            {{"system", system.empty() ? "" : R"({"role": "system", "content": )" + pythonText(system) + "}, "}});
    }

    const ChatPredictor& m_predictor;
};

}

std::shared_ptr<const TaskExport> makeChatExport(const ChatPredictor& predictor) {
    return std::make_shared<ChatExport>(predictor);
}

}
