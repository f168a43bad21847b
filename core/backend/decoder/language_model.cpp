#include "core/backend/decoder/language_model.h"

#include "core/tensor/decoder_memory.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/log_sigmoid.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <stdexcept>

namespace trainyard::backend {
namespace {

Weight makeOutputLayer(ParameterStore& store, const LearnerSpec& spec) {
    if (spec.encoder.tiedOutput) {
        auto& table = store.at("embeddings.token.weight");
        table.useAllRows();
        return table.weight;
    }
    const Shape shape{spec.encoder.vocabulary, spec.encoder.width};
    if (spec.training && !spec.lora()) return store.add("lm_head.weight", shape, Role::Matrix, true);
    return store.addFrozen("lm_head.weight", shape, spec.tableQuantization());
}

bool hasDropout(const LearnerSpec& spec) {
    const auto& decoder = spec.encoder;
    return std::max({decoder.embeddingDropout, decoder.attentionDropout, decoder.attentionOutputDropout,
                     decoder.hiddenDropout, spec.lora() ? spec.lora()->dropout : 0}) > 0;
}

// A pass for each group, all uploaded in one go.
std::vector<Pass> uploadedPasses(const Pass& whole, const std::vector<TokenGroup>& groups) {
    Upload upload(whole.device);
    std::vector<Pass> passes;
    passes.reserve(groups.size());
    for (const auto& group : groups) {
        auto& own = passes.emplace_back(whole.over(group.batch));
        own.stage(group.segments, upload);
        if (!whole.batch.forks.empty()) upload.add(rangeOfEach(group.endingStarts), own.tensors->outputEndings);
    }
    upload.send();
    return passes;
}

// The sum of each ending's losses, in float64, as [pairs, 2] with the chosen one first.
at::Tensor lossesOfEndings(const Pass& pass, const TokenGroup& group, const at::Tensor& losses) {
    const auto sums = losses.new_zeros({std::ssize(group.endingStarts) - 1, 1}, at::kDouble);
    pass.kernels.addRows(sums, pass.tensors->outputEndings, losses.to(at::kDouble).unsqueeze(1));
    return sums.view({-1, 2});
}

}

LanguageModel::LanguageModel(ParameterStore& store, const LearnerSpec& spec)
    : m_decoder(store, spec), m_output(makeOutputLayer(store, spec)),
      m_groupSize(decoderGroupTokens * (store.device().is_cpu() ? 1 : 16)), m_hasDropout(hasDropout(spec)) {
    if (spec.training && spec.training->loss.kind == LossKind::Preference && !spec.lora())
        throw std::invalid_argument("Learning preferences needs adapters: the reference is the model without them");
}

std::vector<TokenGroup> LanguageModel::groupsOf(const Pass& pass) const {
    return groupTokens(pass.batch, m_groupSize, !m_hasDropout || !pass.dropoutKey);
}

TokenPlaces LanguageModel::placesOf(const Pass& pass, const TokenGroup& group) const {
    auto places = m_decoder.placesOf(pass);
    places.layout.segments = group.segments;
    return places;
}

at::Tensor LanguageModel::logitsOf(const Pass& pass, const at::Tensor& vectors) const {
    return pass.project(vectors.to(pass.activationType()), m_output.value).to(at::kFloat);
}

at::Tensor LanguageModel::forward(Pass& pass) {
    const auto groups = groupsOf(pass);
    auto passes = uploadedPasses(pass, groups);
    std::vector<at::Tensor> logits(groups.size());
    for (std::size_t i = 0; i < groups.size(); ++i)
        logits[i] = logitsOf(passes[i], m_decoder.forward(passes[i], placesOf(passes[i], groups[i])));
    return at::cat(logits);
}

Loss LanguageModel::crossEntropy(Pass& pass, const TokenPlaces& places, const TokenLoss& settings) {
    return linearCrossEntropy(pass, m_decoder.forward(pass, places), m_output, {}, settings);
}

at::Tensor LanguageModel::answerLosses(Pass& pass) {
    const auto groups = groupsOf(pass);
    auto passes = uploadedPasses(pass, groups);
    std::vector<at::Tensor> losses(groups.size());
    for (std::size_t i = 0; i < groups.size(); ++i)
        losses[i] = crossEntropy(passes[i], placesOf(passes[i], groups[i]), {}).value;
    return at::cat(losses);
}

LearntBatch LanguageModel::learnTokens(Pass& pass, const TokenGroup& group, const TokenLoss& settings) {
    const auto places = placesOf(pass, group);
    const auto [losses, gradient] = crossEntropy(pass, places, settings);
    if (gradient.defined()) m_decoder.backward(pass, places, gradient);  // there is none if the share is 0
    return {.loss = losses.sum(at::kDouble)};
}

LearntBatch LanguageModel::learnPreferences(Pass& pass, const TokenGroup& group, double beta, double gradientScale) {
    const auto places = placesOf(pass, group);
    auto untuned = pass;
    untuned.withAdapters = untuned.keepForBackward = false;
    const auto reference = lossesOfEndings(pass, group, crossEntropy(untuned, places, {}).value);
    // The output layer is frozen, so each token's gradient can be weighted after all its ending's losses are known.
    const auto [losses, gradient] = crossEntropy(pass, places, {.gradientScale = 1});
    const auto rewards = reference.sub(lossesOfEndings(pass, group, losses)).mul_(beta);
    const auto margins = rewards.select(1, 0).sub(rewards.select(1, 1));
    // Past this margin the gradient is negligible, and would turn subnormal.
    const auto ofChosen = margins.clamp_max(25).neg_().sigmoid_().mul_(gradientScale * beta).to(at::kFloat);
    const auto weights = at::stack({ofChosen, ofChosen.neg()}, 1).view({-1, 1});
    m_decoder.backward(pass, places, gradient.mul_(weights.index_select(0, pass.tensors->outputEndings)));
    return {.loss = at::log_sigmoid(margins).sum().neg_(), .logits = rewards.flatten().to(at::kFloat)};
}

LearntBatch LanguageModel::learn(Pass& pass, const LossSpec& loss, double share) {
    const bool prefers = loss.kind == LossKind::Preference;
    if (prefers == pass.batch.forks.empty())
        throw std::invalid_argument("A batch must have forks if and only if its loss is that of preferences");
    if (prefers) pass.dropoutKey.reset();
    const auto terms = static_cast<double>(prefers ? pass.batch.rows() : pass.batch.outputs());
    const TokenLoss settings{static_cast<float>(loss.labelSmoothing), static_cast<float>(share / terms)};
    const auto groups = groupsOf(pass);
    auto passes = uploadedPasses(pass, groups);
    const auto sum = at::zeros({}, at::device(pass.device).dtype(at::kDouble));
    std::vector<at::Tensor> rewards;
    for (std::size_t i = 0; i < groups.size(); ++i) {
        if (i + 1 < groups.size()) passes[i].onGradientsComplete = nullptr;
        const auto learnt = prefers ? learnPreferences(passes[i], groups[i], loss.preferenceBeta, share / terms)
                                    : learnTokens(passes[i], groups[i], settings);
        sum.add_(learnt.loss);
        if (prefers) rewards.push_back(learnt.logits);
    }
    return {.loss = sum.div_(terms), .logits = prefers ? at::cat(rewards) : at::Tensor()};
}

}
