#pragma once

#include "core/base/json.h"
#include "core/formats/onnx.h"

namespace trainyard {

enum class ExportFormat { Transformers, Peft, Onnx, Gguf };

// What a snippet has to know of the export that it is for.
struct SnippetSetup {
    ExportFormat format = ExportFormat::Transformers;
    bool takesTypes = false;  // whether an ONNX graph has the input token_type_ids
    bool isInt8 = false;
    std::optional<double> leastConfidence;  // with it, the answers have the keys confidence and unsure
};

// What the ONNX graph, the model card and the server's description need of a task.
class TaskExport {
public:
    virtual ~TaskExport() = default;

    // The Hugging Face hub's name for the task, such as text-classification.
    virtual std::string pipelineTag() const = 0;
    // What the model does, as words that can follow "It".
    virtual std::string purpose() const = 0;
    // The JSON Schema of each key that Predictions::addKeys may add.
    virtual Json answerSchemas() const = 0;
    // Python that runs in the export's folder. It defines predict(texts), whose answers have the main keys of
    // `predict --json`, and prints an example. Not asked for GGUF.
    virtual std::string snippet(const SnippetSetup& setup) const = 0;
    // Sentences on what Trainyard does with this model and the snippet does not.
    virtual Strings snippetLimits(const SnippetSetup& /*setup*/) const { return {}; }

    // Whether the head scores every token, and not a whole text.
    virtual bool scoresEachToken() const { return false; }
    // Whether the pooling leaves out a prompt's tokens, so that the graph has to be told their number.
    virtual bool poolsWithoutPrompt() const { return false; }
    // Makes the graph's outputs from the head's: logits, or an embedder's vectors. Not asked of a decoder.
    virtual void addOnnxOutputs(OnnxGraph& /*graph*/, const OnnxValue& /*ofHead*/) const {}
    // Adds each row's confidence to a graph that has those outputs. Empty if only the snippet can work it out.
    virtual OnnxValue onnxConfidence(OnnxGraph& /*graph*/) const { return {}; }
};

}
