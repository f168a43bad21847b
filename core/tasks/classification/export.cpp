#include "core/tasks/classification/export.h"

#include "core/tasks/snippets.h"

#include <format>

namespace trainyard {
namespace {

constexpr std::string_view labelReading = R"(with open(f"{folder}/config.json", encoding="utf-8") as file:
    labels = {int(number): name for number, name in json.load(file)["id2label"].items()}
)";

constexpr std::string_view labelAnswers = R"(    return [
        {answer}
        for choice, row in zip(chosen.tolist(), probabilities.tolist())
    ]
)";

class ClassificationExport final : public TaskExport {
public:
    ClassificationExport(DataConfig data, LabelSet labels, std::vector<double> thresholds)
        : m_data(std::move(data)), m_labels(std::move(labels)), m_thresholds(std::move(thresholds)) {}

    std::string pipelineTag() const override { return "text-classification"; }

    std::string purpose() const override {
        return std::format("gives {} {} of {}", m_data.textPair ? "a pair of texts" : "a text",
                           m_labels.multiLabel ? "any" : "one", countOf(m_labels.names.size(), "label"));
    }

    Json answerSchemas() const override {
        const Json label{{"type", "string"}, {"enum", m_labels.names}};
        const Json probabilities{{"type", "object"}, {"additionalProperties", {{"type", "number"}}}};
        if (!m_labels.multiLabel) return {{"label", label}, {"probabilities", probabilities}};
        return {{"labels", {{"type", "array"}, {"items", label}}}, {"probabilities", probabilities}};
    }

    std::string snippet(const SnippetSetup& setup) const override {
        const bool isOnnx = setup.format == ExportFormat::Onnx;
        return "import json\n\n" + loadingLines(setup, "ForSequenceClassification") + std::string(labelReading) +
               (isOnnx ? "" : thresholdLine()) + confidenceLines(setup) + wholeTextLines(setup, m_data) +
               (isOnnx ? onnxDecision() : torchDecision()) + filledIn(labelAnswers, {{"answer", answerOfRow(setup)}}) +
               wholeTextExample(m_data);
    }

    Strings snippetLimits(const SnippetSetup& /*setup*/) const override { return wholeTextLimits(m_data); }

    void addOnnxOutputs(OnnxGraph& graph, const OnnxValue& logits) const override {
        const auto count = std::ssize(m_labels.names);
        const auto probabilities = graph.node(m_labels.multiLabel ? "Sigmoid" : "Softmax", {logits});
        graph.addOutput({"logits", OnnxType::Float, {"batch", count}, "Each label's score, with any calibration"},
                        logits);
        graph.addOutput({"probabilities", OnnxType::Float, {"batch", count}, "Each label's probability"},
                        probabilities);
        if (m_labels.multiLabel) {
            const auto thresholds = makeTensor({count}, {m_thresholds.begin(), m_thresholds.end()});
            graph.addOutput({"labels", OnnxType::Bool, {"batch", count}, "Whether each label is above its threshold"},
                            graph.node("Greater", {probabilities, graph.floats("thresholds", thresholds)}));
        } else if (count == 2) {
            const auto ofSecond = graph.node("Gather", {probabilities, graph.integer(1)}, {{"axis", 1}});
            const auto isAbove = graph.node("Greater", {ofSecond, graph.number(static_cast<float>(m_thresholds[1]))});
            graph.addOutput(
                {"label", OnnxType::Int64, {"batch"}, "1 if the second label is above the threshold, else 0"},
                graph.cast(isAbove, OnnxType::Int64));
        } else {
            graph.addOutput({"label", OnnxType::Int64, {"batch"}, "The number of the likeliest label"},
                            graph.node("ArgMax", {logits}, {{"axis", 1}, {"keepdims", 0}}));
        }
    }

    OnnxValue onnxConfidence(OnnxGraph& graph) const override {
        if (!m_labels.multiLabel) {
            const auto ofLabel =
                graph.node("GatherElements", {"probabilities", graph.withAxes("label", {1})}, {{"axis", 1}});
            return graph.node("Squeeze", {ofLabel, graph.integers({1})});
        }
        const auto against = graph.node("Sub", {graph.number(1), "probabilities"});
        return graph.node("ReduceMin", {graph.node("Where", {"labels", "probabilities", against})},
                          {{"axes", Shape{1}}, {"keepdims", 0}});
    }

private:
    std::string answerOfRow(const SnippetSetup& setup) const {
        auto answer = std::format(
            R"({{{}, "probabilities": {{labels[i]: each for i, each in enumerate(row)}}}})",
            m_labels.multiLabel ? R"("labels": [labels[i] for i in sorted(labels, key=lambda i: -row[i]) if choice[i]])"
                                : R"("label": labels[choice])");
        if (!setup.leastConfidence) return answer;
        return std::format("with_confidence(\n            {},\n            {},\n        )", answer,
                           m_labels.multiLabel ? "min(each if given else 1 - each for given, each in zip(choice, row))"
                                               : "row[choice]");
    }

    std::string thresholdLine() const {
        if (!m_labels.multiLabel)
            return m_labels.names.size() == 2 ? std::format("threshold = {}\n", m_thresholds[1]) : "";
        Strings numbers;
        for (const double threshold : m_thresholds) numbers.push_back(std::format("{}", threshold));
        return std::format("thresholds = [{}]\n", join(numbers, ", "));
    }

    std::string torchDecision() const {
        if (m_labels.multiLabel)
            return "    probabilities = model(**inputs).logits.sigmoid()\n"
                   "    chosen = probabilities > probabilities.new_tensor(thresholds)\n";
        return std::format("    probabilities = model(**inputs).logits.softmax(-1)\n    chosen = {}\n",
                           m_labels.names.size() == 2 ? "(probabilities[:, 1] > threshold).long()"
                                                      : "probabilities.argmax(-1)");
    }

    std::string onnxDecision() const {
        return std::format("    probabilities, chosen = session.run([\"probabilities\", \"{}\"], dict(inputs))\n",
                           m_labels.multiLabel ? "labels" : "label");
    }

    DataConfig m_data;
    LabelSet m_labels;
    std::vector<double> m_thresholds;
};

}

std::shared_ptr<const TaskExport> makeClassificationExport(const DataConfig& data, const LabelSet& labels,
                                                           std::vector<double> thresholds) {
    return std::make_shared<ClassificationExport>(data, labels, std::move(thresholds));
}

}
