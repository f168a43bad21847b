#include "core/backend/nn/classifier.h"

#include "core/backend/nn/contrastive.h"
#include "core/backend/nn/losses.h"
#include "core/backend/nn/window_pooling.h"

#include <stdexcept>

namespace trainyard::backend {
namespace {

// A classifier's batch on the device.
class UploadedRows {
public:
    explicit UploadedRows(const Pass& rows)
        : m_windowsAsRows(rows.batch.windowOffsets.empty() ? std::nullopt : std::optional(windowsAsRows(rows.batch))),
          m_pass(rows.over(m_windowsAsRows ? *m_windowsAsRows : rows.batch)) {
        Upload upload(rows.device);
        m_pass.stage(upload);
        if (m_windowsAsRows) m_windows.stage(firstWindowsOf(rows.batch), upload);
        if (rows.keepForBackward) upload.add(rows.batch.targets, m_targets);
        upload.send();
    }
    UploadedRows(const UploadedRows&) = delete;
    UploadedRows& operator=(const UploadedRows&) = delete;

    // The pass that the layers see, in which each window is a sequence.
    Pass& pass() { return m_pass; }
    WindowPooler pooler(WindowPooling pooling) const { return {m_windows, pooling}; }
    const at::Tensor& targets() const { return m_targets; }

private:
    std::optional<Batch> m_windowsAsRows;
    Pass m_pass;
    TextWindows m_windows;
    at::Tensor m_targets;
};

}

Classifier::Classifier(ParameterStore& store, const LearnerSpec& spec)
    : m_encoder(store, spec), m_head(makeLabelHead(store, spec)) {
    if (spec.training) m_classWeights = classWeightsOf(spec.training->loss, store.device());
}

at::Tensor Classifier::forward(Pass& pass) {
    UploadedRows rows(pass);
    return rows.pooler(pass.batch.windowPooling).forward(m_head.output.forward(rows.pass(), vectorsOf(rows.pass())));
}

at::Tensor Classifier::outputLayerInputs(Pass& pass) {
    UploadedRows rows(pass);
    return rows.pooler(WindowPooling::Mean).forward(vectorsOf(rows.pass()));
}

LearntBatch Classifier::learn(Pass& pass, const LossSpec& loss, double share) {
    const auto& batch = pass.batch;
    UploadedRows rows(pass);
    auto& layers = rows.pass();
    const auto vectors = vectorsOf(layers);
    auto pooler = rows.pooler(batch.windowPooling);
    const auto logits = pooler.forward(m_head.output.forward(layers, vectors));
    if (batch.targetRows() != logits.size(0) || std::ssize(batch.targets) != logits.numel())
        throw std::invalid_argument("A batch needs one target for each logit, and targetsPerSequence if and only if "
                                    "the head reads the mean of the outputs");
    const auto truth = rows.targets().view(logits.sizes());
    const auto [value, gradient] = meanLoss(loss, logits, truth, m_classWeights);
    GradientSum outputs(m_encoder.learns());
    GradientSum ofVectors(m_encoder.learns() || m_head.transform.learns());
    m_head.output.backward(layers, pooler.backward(gradient.mul_(share)), ofVectors);
    if (loss.contrastiveWeight > 0) {
        auto mean = rows.pooler(WindowPooling::Mean);
        const auto ofMeans = contrastiveGradient(mean.forward(vectors), truth, share, pass.ranks);
        ofVectors.add(mean.backward(ofMeans.mul_(loss.contrastiveWeight)));
    }
    m_head.transform.backward(layers, ofVectors.take(), outputs);
    m_encoder.backward(layers, outputs.take());
    return {.loss = value, .logits = logits};
}

}
