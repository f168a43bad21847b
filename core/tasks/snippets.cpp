#include "core/tasks/snippets.h"

#include "core/base/json.h"
#include "core/tasks/long_texts.h"

#include <format>

namespace trainyard {
namespace {

constexpr std::string_view transformersLoading = R"(from transformers import AutoModel{architecture}, AutoTokenizer

folder = "."
tokenizer = AutoTokenizer.from_pretrained(folder)
model = AutoModel{architecture}.from_pretrained(folder, dtype="float32").requires_grad_(False)
)";

// An encoder's adapter has a config.json of its own, since its head may differ from the base model's.
constexpr std::string_view peftLoading = R"(from peft import PeftConfig, PeftModel
from transformers import {imports}AutoModel{architecture}, AutoTokenizer

folder = "."
tokenizer = AutoTokenizer.from_pretrained(folder)
adapter = PeftConfig.from_pretrained(folder)
base = AutoModel{architecture}.from_pretrained(
    adapter.base_model_name_or_path, revision=adapter.revision, dtype="float32",{head}
)
model = PeftModel.from_pretrained(base, folder).requires_grad_(False)
)";

constexpr std::string_view onnxLoading = R"(import onnxruntime
from transformers import AutoTokenizer

folder = "."
tokenizer = AutoTokenizer.from_pretrained(folder)
{options}session = onnxruntime.InferenceSession(f"{folder}/model.onnx"{argument})
)";

constexpr std::string_view exactInt8Options = R"(options = onnxruntime.SessionOptions()
options.add_session_config_entry("session.x64quantprecision", "1")  # exact sums on processors without VNNI
)";

constexpr std::string_view confidenceMarking = R"(least_confidence = {least}


def with_confidence(answer, confidence):
    return {**answer, "confidence": confidence, "unsure": confidence < least_confidence}
)";

}

// JSON's escapes are Python's too.
std::string pythonText(const std::string& text) {
    auto literal = jsonText(text, -1);
    literal.pop_back();
    return literal;
}

std::string filledIn(std::string_view pattern, const std::map<std::string, std::string>& values) {
    std::string text;
    for (auto open = pattern.find('{'); open != std::string_view::npos; open = pattern.find('{')) {
        const auto close = pattern.find('}', open);
        const auto found = values.find(std::string(pattern.substr(open + 1, close - open - 1)));
        const bool isKey = close != std::string_view::npos && found != values.end();
        text.append(pattern.substr(0, open)).append(isKey ? found->second : "{");
        pattern.remove_prefix((isKey ? close : open) + 1);
    }
    return text.append(pattern);
}

std::string loadingLines(const SnippetSetup& setup, const std::string& architecture) {
    if (setup.format == ExportFormat::Onnx)
        return filledIn(onnxLoading, {{"options", std::string(setup.isInt8 ? exactInt8Options : "")},
                                      {"argument", setup.isInt8 ? ", options" : ""}});
    if (setup.format != ExportFormat::Peft) return filledIn(transformersLoading, {{"architecture", architecture}});
    const bool hasOwnHead = architecture != "ForCausalLM";
    return filledIn(
        peftLoading,
        {{"architecture", architecture},
         {"imports", hasOwnHead ? "AutoConfig, " : ""},
         {"head", hasOwnHead ? "\n    config=AutoConfig.from_pretrained(folder), ignore_mismatched_sizes=True," : ""}});
}

std::string tokenizerOptions(const SnippetSetup& setup, std::int64_t maxLength) {
    const auto cutting = std::format("padding=True, truncation=True, max_length={}", maxLength);
    if (setup.format != ExportFormat::Onnx) return cutting + R"(, return_tensors="pt")";
    return std::format(R"({}, return_tensors="np", return_token_type_ids={})", cutting,
                       setup.takesTypes ? "True" : "False");
}

std::string confidenceLines(const SnippetSetup& setup) {
    if (!setup.leastConfidence) return "";
    return filledIn(confidenceMarking, {{"least", std::format("{}", *setup.leastConfidence)}});
}

std::string wholeTextLines(const SnippetSetup& setup, const DataConfig& data) {
    return std::format("\n\ndef predict(texts{}):\n    inputs = tokenizer(texts, pairs, {})\n",
                       data.textPair ? ", pairs" : ", pairs=None", tokenizerOptions(setup, data.maxLength));
}

std::string wholeTextExample(const DataConfig& data) {
    return data.textPair ? "\n\nprint(predict([\"The first text\"], [\"The second text\"]))\n"
                         : "\n\nprint(predict([\"Your text goes here\"]))\n";
}

Strings wholeTextLimits(const DataConfig& data) {
    if (!readsInWindows(data)) return {};
    return {
        std::format("The snippet cuts a text at {} tokens. Trainyard reads a longer one in windows, and takes the {} "
                    "of their logits.",
                    data.maxLength, data.windowPooling == "max" ? "largest" : "mean")};
}

}
