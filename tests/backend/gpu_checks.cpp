// What is particular to the GPU path: bfloat16 activations, flash attention, the fused optimizer and seeded dropout.
#include "core/backend/device.h"
#include "tests/backend/checks.h"

#include <numeric>

namespace trainyard::tests {

std::vector<std::pair<std::string, Case>> everyKindOfModel(const ComputeSpec& compute) {
    const Case bert{.compute = compute};
    Case infiller = bert;
    infiller.infilling = InfillSpec{.maskToken = 7};
    Case weighted = bert.withMeanOfTokens();
    weighted.training.loss = {.labelSmoothing = 0.1, .classWeights = {0.5, 1, 2, 4}};
    Case qwen = bert.asLlama();
    qwen.encoder.block.queryKeyNorm = true;
    qwen.training.loss.labelSmoothing = 0.1;
    Case preference = bert.asLlama().withLora(0);
    preference.training.loss = {.kind = LossKind::Preference};
    return {{"BERT", bert},
            {"BERT with LoRA", bert.withLora(0)},
            {"a mean with class weights", weighted},
            {"a tagger with shared keys and a window", bert.withAllBlockOptions().withTokenHead()},
            {"ModernBERT", bert.asModernBert()},
            {"MPNet", bert.asMpnet()},
            {"an infiller", infiller},
            {"an embedder", bert.asEmbedder({})},
            {"CoSENT", bert.asEmbedder({}, LossKind::CoSent)},
            {"GPT-2", bert.asGpt2()},
            {"Qwen3", qwen},
            {"Llama with LoRA", bert.asLlama().withLora(0)},
            {"preferences", preference}};
}

namespace {

// Rounding adds noise to every element, so this compares lengths. The floor is for gradients that are truly zero.
void requireNear(const NamedTensors& actual, const NamedTensors& expected, double tolerance) {
    const auto lengthOf = [](const std::vector<float>& values) {
        return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
    };
    double longest = 0;
    for (const auto& [name, tensor] : expected) longest = std::max(longest, lengthOf(toFloats(tensor)));
    require(longest > 0 && actual.size() == expected.size(), "other tensors have a gradient");
    for (const auto& [name, tensor] : expected) {
        const auto wanted = toFloats(tensor);
        auto errors = toFloats(actual.at(name));
        std::ranges::transform(errors, wanted, errors.begin(), std::minus());
        const double share = lengthOf(errors) / (lengthOf(wanted) + 0.02 * longest);
        require(share <= tolerance, name + " is off by " + std::to_string(share) + " of its length");
    }
}

// The CPU's gradients are checked against autograd's.
void gradientsAreNearFloat32(Case given) {
    const auto rounded = given.learner();
    given.compute = {};
    const auto exact = given.learner();
    for (auto* learner : {rounded.get(), exact.get()}) learner->accumulate(given.batch(), 1, 0);
    requireNear(rounded->gradients(), exact->gradients(), 0.15);
}

void predictsNearFloat32(const Case& given) {
    auto spec = given.spec();
    spec.adapter = given.encoder.isDecoder() ? spec.training->lora : std::nullopt;
    spec.training.reset();
    auto batch = given.batch();
    const auto rounded = makeLearner(spec, randomWeights)->predict(batch);
    spec.compute = {};
    const auto exact = makeLearner(spec, randomWeights)->predict(batch);
    requireClose(rounded, exact, 0.1, "a logit");
    require(rounded != exact, "nothing was rounded");
}

// The second learner's bfloat16 weights are made afresh, so this also fails if the first one's lag behind its updates.
void resumesExactly(Case given) {
    given = given.withDropout();
    if (given.training.lora) given.training.lora->dropout = 0.2;
    given.training.optimizer = {.weightDecay = 0.1, .maxGradientNorm = 1};
    const auto train = [&](Learner& learner, unsigned step) {
        learner.accumulate(given.batch(step), 1, step);
        learner.update(0.01, step);
    };
    const auto first = given.learner();
    for (const unsigned step : {1, 2}) train(*first, step);
    const auto resumed = given.learner();
    resumed->accumulate(given.batch(), 0, 9);  // so that it has rounded weights to forget
    resumed->setWeights(copyOf(first->weights()));
    resumed->setOptimizerState(copyOf(first->optimizerState()));
    for (auto* learner : {first.get(), resumed.get()})
        for (const unsigned step : {3, 4}) train(*learner, step);
    requireClose(resumed->weights(), first->weights(), 0);
}

// Only with several blocks of keys, and thousands of tokens, could CUDA's kernels add in another order each time.
void longRowsRepeatExactly(Case given) {
    given = given.withDropout();
    given.encoder.positions = 512;
    given.encoder.layers = 2;
    const std::vector lengths(7, 500);
    const auto batch = given.encoder.isDecoder() ? randomChatBatch(given.spec(), 5, lengths, 1)
                                                 : randomBatch(given.spec(), lengths, 1);
    const auto first = given.learner();
    const auto second = given.learner();
    for (auto* learner : {first.get(), second.get()}) learner->accumulate(batch, 1, 7);
    requireClose(first->gradients(), second->gradients(), 0);
}

void theKeyDecidesTheDropout(const Case& given) {
    const auto learner = given.learner();
    const auto lossWith = [&](std::uint64_t key) { return learner->accumulate(given.batch(), 1, key).loss; };
    const double first = lossWith(1);
    require(lossWith(2) != first, "another key drops the same elements");
    require(lossWith(1) == first, "the same key drops other elements");
}

// An embedder's parts go through twice. If the two passes dropped other elements, the gradient would not be the slope.
void anEmbeddersPartsDropAlikeTwice(const ComputeSpec& compute) {
    auto given = Case{.compute = compute}.withDropout().asEmbedder({});
    given.training.tokensAtOnce = 40;
    given.training.optimizer = {.kind = OptimizerKind::Sgd};
    const auto learner = given.learner();
    constexpr double rate = 1e-5;
    const double before = learner->accumulate(given.batch(), 1, 7).loss;
    const double norm = learner->update(rate, 1);
    const double fall = before - learner->accumulate(given.batch(), 1, 7).loss;
    require(std::fabs(fall / (rate * norm * norm) - 1) < 0.02, "the loss does not fall as the gradient says");
}

void fusedOptimizersMatchTheCpu(const ComputeSpec& compute) {
    const std::vector<OptimizerSpec> optimizers{
        {.epsilon = 1e-2, .weightDecay = 0.5, .maxGradientNorm = 0.5, .headRateFactor = 3},
        {.epsilon = 1e-2},
        {.kind = OptimizerKind::BertAdam, .epsilon = 1e-2, .weightDecay = 0.5, .maxGradientNorm = 0.1},
        {.kind = OptimizerKind::Sgd, .weightDecay = 0.5, .maxGradientNorm = 0.5, .headRateFactor = 3},
        {.kind = OptimizerKind::Sgd, .momentum = 0.9}};
    for (const auto& optimizer : optimizers) {
        std::vector<NamedTensors> weights;
        std::vector<std::vector<float>> norms(2);
        for (const auto& each : {compute, ComputeSpec()}) {
            const Case given{.training = {.optimizer = optimizer}, .compute = each};
            const auto learner = given.learner();
            for (unsigned step = 1; step <= 4; ++step) {
                if (step == 2) learner->anchorWeights(2);
                learner->accumulate(given.batch(step), 1, step);
                norms[weights.size()].push_back(static_cast<float>(learner->update(0.01, step)));
            }
            weights.push_back(copyOf(learner->weights()));
        }
        requireClose(weights[0], weights[1], 5e-4);
        requireClose(norms[0], norms[1], 5e-4, "a gradient's norm");
    }
}

void queuedUpdatesChangeNothingAfterDivergence(const ComputeSpec& compute) {
    const Case given{.training = {.optimizer = {.weightDecay = 0.1, .maxGradientNorm = 1}}, .compute = compute};
    const auto learner = given.learner();
    const auto before = copyOf(learner->weights());
    learner->setGradients({{"head.output.bias", makeTensor({4}, {1, INFINITY, 1, 1})}});
    const auto first = learner->startUpdate(0.1, 1);
    learner->startAccumulating(given.batch(), 1, 0);
    const auto second = learner->startUpdate(0.1, 2);
    require(!std::isfinite(first()) && !std::isfinite(second()), "the norm looks sound");
    requireClose(learner->weights(), before, 0);
}

}

void addGpuChecks(Checks& checks, const std::string& way) {
    const std::string device = "cuda:0";
    const ComputeSpec exact{.device = device};
    const ComputeSpec rounded{.device = device, .bfloat16 = true};
    const auto add = [&](const std::string& what, const std::function<void()>& check) {
        checks.emplace_back(way + " " + what, check);
    };
    add("has bfloat16", [device] { require(gpuHasBfloat16(device), "flash attention does not run"); });
    add("matches autograd", [exact] { everyVariantMatchesAutograd({.compute = exact}); });
    add("optimizers match the CPU's", [exact] { fusedOptimizersMatchTheCpu(exact); });
    add("queued updates change nothing after divergence",
        [exact] { queuedUpdatesChangeNothingAfterDivergence(exact); });
    add("dropout follows its key", [rounded] { theKeyDecidesTheDropout(Case{.compute = rounded}.withDropout()); });
    add("dropout is the same in both passes of an embedder", [exact] { anEmbeddersPartsDropAlikeTwice(exact); });
    add("long rows repeat exactly", [rounded] {
        longRowsRepeatExactly({.compute = rounded});
        longRowsRepeatExactly(Case{.compute = rounded}.asLlama());
    });
    add("gradients with dropout", [exact] {
        dropoutGradientMatchesFiniteDifference(Case{.compute = exact}.withDropout());
        dropoutGradientMatchesFiniteDifference(Case{.compute = exact}.withLora(0.3));
    });
    for (const auto& [name, given] : everyKindOfModel(rounded)) {
        add("bfloat16 gradients are near float32: " + name, [given] { gradientsAreNearFloat32(given); });
        add("bfloat16 predicts near float32: " + name, [given] { predictsNearFloat32(given); });
        add("bfloat16 resumes exactly: " + name, [given] { resumesExactly(given); });
    }
    for (const auto addOthers : {addAttentionChecks, addBlockChecks, addDecoderChecks, addEmbedderChecks, addHeadChecks,
                                 addInfillingChecks, addRankChecks, addWindowChecks})
        addOthers(checks, way, exact);
}

}
