#include "core/tasks/regression/export.h"

#include "core/tasks/snippets.h"

namespace trainyard {
namespace {

class RegressionExport final : public TaskExport {
public:
    explicit RegressionExport(DataConfig data) : m_data(std::move(data)) {}

    std::string pipelineTag() const override { return "text-classification"; }
    std::string purpose() const override {
        return m_data.textPair ? "gives a pair of texts a number" : "gives a text a number";
    }

    Json answerSchemas() const override { return {{"score", {{"type", "number"}}}}; }

    std::string snippet(const SnippetSetup& setup) const override {
        const auto* scores = setup.format == ExportFormat::Onnx
                                 ? "    (scores,) = session.run([\"score\"], dict(inputs))\n"
                                 : "    scores = model(**inputs).logits[:, 0]\n";
        return loadingLines(setup, "ForSequenceClassification") + wholeTextLines(setup, m_data) + scores +
               "    return [{\"score\": score} for score in scores.tolist()]\n" + wholeTextExample(m_data);
    }

    Strings snippetLimits(const SnippetSetup& /*setup*/) const override { return wholeTextLimits(m_data); }

    void addOnnxOutputs(OnnxGraph& graph, const OnnxValue& logits) const override {
        graph.addOutput({"logits", OnnxType::Float, {"batch", 1}, "The score, as transformers gives it"}, logits);
        graph.addOutput({"score", OnnxType::Float, {"batch"}, "The score, in the units of the training data"},
                        graph.node("Squeeze", {logits, graph.integers({1})}));
    }

private:
    DataConfig m_data;
};

}

std::shared_ptr<const TaskExport> makeRegressionExport(const DataConfig& data) {
    return std::make_shared<RegressionExport>(data);
}

}
