#include "core/backend/nn/embedder.h"

#include "core/backend/nn/embedding_losses.h"
#include "core/backend/nn/linear.h"
#include "core/backend/nn/sequence_pooling.h"
#include "core/tensor/tuples.h"

#include <ATen/ops/cat.h>

namespace trainyard::backend {
namespace {

void checkTuples(const Batch& batch, const LossSpec& loss) {
    if (loss.kind != LossKind::InBatchNegatives && loss.kind != LossKind::CoSent)
        throw std::invalid_argument("An embedder's loss is that of in-batch negatives or CoSENT");
    std::int64_t sequences = 0;
    for (const auto& tuple : batch.tuples) {
        if (tuple.sequences < 2) throw std::invalid_argument("A tuple needs two sequences or more");
        sequences += tuple.sequences;
    }
    if (sequences != batch.rows()) throw std::invalid_argument("A batch's tuples must take up all its sequences");
}

}

Embedder::Embedder(ParameterStore& store, const LearnerSpec& spec, const EmbedderSpec& layers)
    : m_encoder(store, spec), m_pooling(layers.pooling), m_normalizes(layers.normalized),
      m_tokensAtOnce(spec.training.value_or(TrainingSpec()).tokensAtOnce) {
    if (layers.pooling.empty()) throw std::invalid_argument("An embedder needs a mode of pooling");
    m_head.add(SequencePooling());
    auto inputs = spec.encoder.width * std::ssize(layers.pooling);
    for (std::size_t i = 0; i < layers.dense.size(); ++i) {
        const auto& dense = layers.dense[i];
        const Builder builder{.store = store,
                              .prefix = "embedder.dense.",
                              .trainable = spec.training.has_value(),
                              .linearBias = dense.bias,
                              .rows = RowKind::Sequences};
        m_head.add(Linear(builder, std::to_string(i), inputs, dense.outputs));
        if (dense.activation) m_head.add(ActivationLayer(*dense.activation));
        inputs = dense.outputs;
    }
}

void Embedder::stage(Pass& pass, Upload& upload) const {
    pass.stage(upload);
    stagePoolingWeights(pass, m_pooling, upload);
}

at::Tensor Embedder::forward(Pass& pass) {
    Upload upload(pass.device);
    stage(pass, upload);
    upload.send();
    auto vectors = vectorsOf(pass);
    return m_normalizes ? unitRows(vectors) : vectors;
}

void Embedder::backward(const Pass& pass, at::Tensor gradient) {
    GradientSum outputs(m_encoder.learns());
    m_head.backward(pass, std::move(gradient), outputs);
    m_encoder.backward(pass, outputs.take());
}

// The loss needs every vector before any gradient is known. So the parts first go through without keeping anything,
// and then again, one at a time, each followed by its backward pass. Dropout depends only on an element's place in the
// whole batch, so it is the same both times. The last part keeps its activations at once and is not run again.
LearntBatch Embedder::learn(Pass& pass, const LossSpec& loss, double share) {
    checkTuples(pass.batch, loss);
    const auto parts = partsOfAtMost(pass.batch, m_tokensAtOnce);
    Upload upload(pass.device);
    std::vector<Pass> staged;
    staged.reserve(parts.size());
    for (const auto& part : parts) stage(staged.emplace_back(pass.over(part)), upload);
    const auto tuples = gatherTuples(pass.batch.tuples, share, pass.ranks);
    TupleTensors tupleTensors(tuples.all, upload);
    upload.send();
    const auto passOver = [&](std::size_t part, bool keeps) {
        auto own = staged[part];
        own.keepForBackward = keeps;
        if (part > 0) own.onGradientsComplete = nullptr;  // the first part's backward pass is the final one
        return own;
    };

    const auto last = parts.size() - 1;
    std::vector<at::Tensor> vectors(parts.size());
    for (std::size_t part = 0; part < last; ++part) {
        auto unkept = passOver(part, false);
        vectors[part] = vectorsOf(unkept);
    }
    auto kept = passOver(last, true);
    vectors[last] = vectorsOf(kept);
    const auto result = embeddingLoss(loss, at::cat(vectors), tuples, tupleTensors, pass.ranks);

    const auto gradientOf = [&](std::size_t part) {
        const auto first = parts[part].shard.rowsBefore - pass.batch.shard.rowsBefore;
        return result.gradient.narrow(0, first, parts[part].rows());
    };
    backward(kept, gradientOf(last));
    for (auto part = last; part-- > 0;) {
        auto again = passOver(part, true);
        vectorsOf(again);
        backward(again, gradientOf(part));
    }
    return {.loss = result.value, .logits = result.outcomes};
}

}
