#include "core/backend/cached_decoding.h"
#include "core/backend/decoder/cached_sequences.h"
#include "core/backend/kernels/gpu/gpu_kernels.h"
#include "core/backend/learner.h"
#include "core/backend/nn/classifier.h"
#include "core/backend/nn/contrastive.h"
#include "core/backend/nn/embedder.h"
#include "core/backend/nn/embedding_losses.h"
#include "core/backend/nn/sequence_pooling.h"
#include "core/backend/optim/gradient_sync.h"
#include "core/backend/optim/optimizer.h"

#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>

namespace trainyard {
namespace {

using namespace backend;

// The modules compute their own gradients, so autograd's bookkeeping is switched off in every call.
using NoAutograd = c10::InferenceMode;

std::vector<float> toVector(const at::Tensor& tensor) { return toFloats(exportTensor(tensor)); }

std::unique_ptr<Model> makeModel(ParameterStore& store, const LearnerSpec& spec) {
    if (spec.encoder.isDecoder()) return std::make_unique<LanguageModel>(store, spec);
    if (spec.infilling) return std::make_unique<Infiller>(store, spec);
    if (spec.embedder) return std::make_unique<Embedder>(store, spec, *spec.embedder);
    return std::make_unique<Classifier>(store, spec);
}

bool usesGpuKernels(const LearnerSpec& spec) { return spec.compute.fusedKernels && spec.compute.device != "cpu"; }

std::unique_ptr<Kernels> makeKernels(const LearnerSpec& spec, RoundedWeights& rounded) {
    if (!spec.compute.fusedKernels) return std::make_unique<Kernels>();
    return usesGpuKernels(spec) ? makeGpuKernels(rounded) : makeCpuKernels(spec.encoder.isDecoder());
}

// The modules hold views of their weights, so flat buffers need their sizes before the model is built in them.
std::optional<GroupSizes> flatSizesOf(const LearnerSpec& spec) {
    if (!spec.training || !usesGpuKernels(spec)) return std::nullopt;
    auto store = ParameterStore::forMeasuring(spec);
    makeModel(store, spec);
    return store.trainableSizes();
}

class TorchLearner final : public Learner {
public:
    TorchLearner(const LearnerSpec& spec, const WeightSource& source)
        : m_spec(spec), m_kernels(makeKernels(spec, m_rounded)), m_store(spec, source, flatSizesOf(spec)),
          m_model(makeModel(m_store, spec)), m_training(spec.training.value_or(TrainingSpec{})),
          m_optimizer(m_store.flat() ? makeFusedOptimizer(m_training.optimizer, m_store)
                                     : makeTensorwiseOptimizer(m_training.optimizer, m_store, *m_kernels)) {
        m_store.releaseSource();
        trackWeights();
    }

    BatchResult accumulate(const Batch& batch, double share, std::uint64_t dropoutKey) override {
        return startAccumulating(batch, share, dropoutKey)();
    }

    double update(double learningRate, std::int64_t updateNumber) override {
        return startUpdate(learningRate, updateNumber)();
    }

    bool queuesWork() const override { return m_store.flat().has_value(); }

    PendingResult<BatchResult> startAccumulating(const Batch& given, double share, std::uint64_t dropoutKey) override {
        if (!m_spec.training) throw std::logic_error("This model was loaded for prediction and cannot be trained");
        const NoAutograd guard;
        const auto batch = withReadout(given);
        auto pass = newPass(batch);
        pass.bfloat16 = m_spec.compute.bfloat16;
        pass.dropoutKey = dropoutKey;
        pass.keepForBackward = true;
        if (m_ranks) pass.ranks = &*m_ranks;
        if (m_ranks && m_training.loss.contrastiveWeight > 0 && !hasLogits(batch)) attendContrastiveGradient(*m_ranks);
        if (m_ranks && m_spec.embedder && !hasLogits(batch)) attendEmbeddingLoss(*m_ranks);
        const bool syncs = m_synchronizer && batch.gradientSync != GradientSync::None;
        if (syncs) pass.onGradientsComplete = [this](std::size_t first) { m_synchronizer->release(first); };
        const auto learnt = hasLogits(batch) ? m_model->learn(pass, m_training.loss, share) : LearntBatch();
        const auto syncedBytes = syncs ? m_synchronizer->finish(batch.gradientSync) : 0;
        if (!learnt.loss.defined()) return [syncedBytes] { return BatchResult{.syncedBytes = syncedBytes}; };
        return [syncedBytes, download = startDownload({learnt.loss, learnt.logits})] {
            const auto copies = download();
            const auto& logits = copies[1];
            return BatchResult{copies[0].item<double>(), logits.defined() ? toVector(logits) : std::vector<float>(),
                               syncedBytes};
        };
    }

    PendingResult<double> startUpdate(double learningRate, std::int64_t updateNumber) override {
        const NoAutograd guard;
        const auto norm = m_optimizer->step(learningRate, updateNumber);
        if (const auto& flat = m_store.flat()) m_rounded.outdate(flat->all().value);
        return [download = startDownload({norm})] { return download()[0].item<double>(); };
    }

    std::vector<float> predict(const Batch& given) override {
        const NoAutograd guard;
        const auto batch = withReadout(given);
        auto pass = newPass(batch);
        return hasLogits(batch) ? toVector(m_model->forward(pass)) : std::vector<float>();
    }

    std::vector<float> outputLayerInputs(const Batch& given) override {
        if (m_spec.infilling || m_spec.encoder.isDecoder()) return Learner::outputLayerInputs(given);
        if (m_spec.embedder) return predict(given);
        const NoAutograd guard;
        const auto batch = withReadout(given);
        auto pass = newPass(batch);
        if (!hasLogits(batch)) return {};
        return toVector(static_cast<Classifier&>(*m_model).outputLayerInputs(pass));
    }

    std::vector<LayerSummary> summarize(const Batch& given) override {
        if (m_spec.encoder.isDecoder()) throw std::logic_error("A decoder is summarized from its parameters");
        const NoAutograd guard;
        const auto batch = withReadout(given);
        std::vector<LayerSummary> summary;
        auto pass = newPass(batch);
        pass.summary = &summary;
        m_model->forward(pass);
        return summary;
    }

    std::vector<float> answerLosses(const Batch& batch) override { return lossesOf(batch, true); }
    std::vector<float> answerLossesWithoutAdapters(const Batch& batch) override { return lossesOf(batch, false); }

    std::unique_ptr<SequenceCache> startSequences(bool withAdapters) override {
        if (!m_spec.encoder.isDecoder()) return Learner::startSequences(withAdapters);
        const Batch none;
        auto settings = newPass(none);
        settings.withAdapters = withAdapters;
        return std::make_unique<CachedSequences>(static_cast<LanguageModel&>(*m_model), m_spec.encoder, settings);
    }

    std::unique_ptr<Decoding> startDecoding(const Batch& sources) override {
        const NoAutograd guard;
        auto& model = infiller();
        return std::make_unique<CachedDecoding>(model, m_spec, newPass(sources));
    }

    void join(Peers& peers, bool gpuOfItsOwn) override {
        m_synchronizer.emplace(m_store, m_ranks.emplace(peers, m_store.device(), gpuOfItsOwn));
    }

    void anchorWeights(double strength) override {
        const NoAutograd guard;
        m_optimizer->anchor(strength);
    }

    std::vector<ParameterInfo> parameters() const override {
        std::vector<ParameterInfo> list;
        for (const auto& parameter : m_store.all()) list.push_back(describe(parameter));
        return list;
    }

    NamedTensors weights() const override {
        NamedTensors tensors;
        for (const auto& parameter : m_store.all()) tensors[parameter.name] = parameter.exported();
        return tensors;
    }

    NamedTensors gradients() const override {
        NamedTensors tensors;
        for (const auto& parameter : m_store.all())
            if (parameter.weight.trainable()) tensors[parameter.name] = exportTensor(parameter.weight.gradient);
        return tensors;
    }

    void setWeights(const NamedTensors& weights) override {
        if (m_spec.compute.int8) throw std::logic_error("In int8, the weights are rounded once, when they are loaded");
        const NoAutograd guard;
        for (const auto& [name, tensor] : weights) m_store.at(name).assign(tensor);
        trackWeights();
    }

    void setGradients(const NamedTensors& gradients) override {
        const NoAutograd guard;
        for (const auto& [name, tensor] : gradients) {
            auto& parameter = m_store.at(name);
            parameter.restore(parameter.weight.gradient, tensor);
        }
    }

    NamedTensors optimizerState() const override { return m_optimizer->state(); }

    void setOptimizerState(const NamedTensors& state) override {
        const NoAutograd guard;
        m_optimizer->setState(state);
    }

private:
    void trackWeights() {
        if (!usesGpuKernels(m_spec)) return;
        m_rounded.clear();
        for (const auto& parameter : m_store.all()) m_rounded.track(parameter.weight.value);
    }

    Batch withReadout(const Batch& batch) const {
        if (m_spec.embedder) return withPooledRows(batch, m_spec.embedder->pooling);
        return m_spec.head.readout == Readout::MeanOfTokens ? withAllTokensAsOutputs(batch) : batch;
    }

    bool hasLogits(const Batch& batch) const {
        const bool pools = m_spec.embedder || m_spec.head.readout != Readout::EachOutput;
        return (pools ? batch.rows() : batch.outputs()) > 0;
    }

    Infiller& infiller() {
        if (!m_spec.infilling) throw std::logic_error("This model does not infill");
        return static_cast<Infiller&>(*m_model);
    }

    // During training, evaluation uses float32, so that a checkpoint gives the same metrics on any machine.
    Pass newPass(const Batch& batch) const {
        checkOutputRows(batch);
        return {.kernels = *m_kernels,
                .batch = batch,
                .device = m_store.device(),
                .bfloat16 = m_spec.compute.bfloat16 && !m_spec.training};
    }

    std::vector<float> lossesOf(const Batch& batch, bool withAdapters) {
        const NoAutograd guard;
        auto pass = newPass(batch);
        pass.withAdapters = withAdapters;
        return hasLogits(batch) ? toVector(m_model->answerLosses(pass)) : std::vector<float>();
    }

    LearnerSpec m_spec;
    RoundedWeights m_rounded;
    std::unique_ptr<Kernels> m_kernels;
    ParameterStore m_store;
    std::unique_ptr<Model> m_model;
    TrainingSpec m_training;
    std::unique_ptr<Optimizer> m_optimizer;
    std::optional<Ranks> m_ranks;
    std::optional<GradientSynchronizer> m_synchronizer;
};

}

std::unique_ptr<Learner> makeLearner(const LearnerSpec& spec, const WeightSource& source) {
    if (spec.compute.int8 && (spec.training || spec.encoder.isDecoder() || spec.compute.device != "cpu"))
        throw std::invalid_argument("int8 is for an encoder that only predicts, on the CPU");
    at::set_num_threads(spec.compute.threads);
    const NoAutograd guard;
    return std::make_unique<TorchLearner>(spec, source);
}

}
