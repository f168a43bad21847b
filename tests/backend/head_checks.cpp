#include "tests/backend/checks.h"

#include <numeric>

namespace trainyard::tests {
namespace {

void everyHeadMatchesAutograd(const Case& base) {
    for (auto given : {base.withTokenHead(), base.withMeanReadout(), base.withMeanOfTokens(), base.withSquaredError(),
                       base.withTokenHead().withSquaredError()}) {
        matchesAutograd(given);
        matchesAutograd(given.withLora(0));
        given.training.freezeEmbeddings = true;
        given.training.frozenLayers = given.encoder.layers;
        matchesAutograd(given);
    }
    auto weighted = base.withTokenHead();
    weighted.training.loss = {.labelSmoothing = 0.1, .classWeights = {0.5, 1, 2, 4}};
    matchesAutograd(weighted);
}

// On the first token, on the mean of all or some tokens, and on each token. A probe's head has no dense layer.
void headsWithANormMatchAutograd(const Case& base) {
    const auto ofMean = base.asModernBert();
    auto ofFirst = ofMean;
    ofFirst.head = {};
    auto ofTokens = ofMean.withTokenHead();
    ofTokens.head.dense = true;
    for (auto given :
         {ofMean, ofFirst, ofTokens, ofFirst.withMeanReadout(), ofMean.withSquaredError(), ofMean.withMeanOfTokens()}) {
        // The norm of a sequence with no output rows divides by the root of this.
        given.encoder.normEpsilon = 1e-5;
        matchesAutograd(given);
        matchesAutograd(given.withLora(0));
        given.encoder.headDenseBias = given.encoder.block.normBias = true;
        given.training.freezeEmbeddings = true;
        given.training.frozenLayers = given.encoder.layers;
        matchesAutograd(given);
    }
}

// With output rows named, the second sequence has none, so one part has none at all.
void partsAddUpToTheWhole(const Case& given) {
    const auto whole = given.batch();
    const auto atOnce = given.learner();
    const auto expected = atOnce->accumulate(whole, 1, 7);
    const auto inParts = given.learner();
    BatchResult sum;
    for (const auto& [first, end] : {std::pair(0, 1), {1, 2}, {2, 2}, {2, 5}, {5, 6}}) {
        const auto part = partOf(whole, first, end);
        const double share = static_cast<double>(part.targetRows()) / static_cast<double>(whole.targetRows());
        const auto result = inParts->accumulate(part, share, 7);
        sum.loss += share * result.loss;
        sum.logits.insert(sum.logits.end(), result.logits.begin(), result.logits.end());
    }
    require(std::fabs(sum.loss - expected.loss) < 1e-5, "the loss differs");
    requireClose(sum.logits, expected.logits, 1e-5, "a logit");
    requireClose(inParts->gradients(), atOnce->gradients(), 1e-4);
}

// A rate changes the logits only if the head uses it. Without a dense layer, transformers drops once.
void tokenHeadUsesItsFamilysDropout(const Case& base) {
    auto given = base.withTokenHead();
    const auto drops = [&] {
        const auto learner = given.learner();
        return learner->accumulate(given.batch(), 1, 7).logits != learner->accumulate(given.batch(), 1, 8).logits;
    };
    given.encoder.headInputDropout = 0.5;
    require(!drops(), "headInputDropout applies without a dense layer");
    given.encoder.headDropout = 0.5;
    require(drops(), "headDropout does not apply");
    given.encoder.linearHeadUsesHiddenDropout = true;
    require(!drops(), "headDropout applies in place of hiddenDropout");
}

// The loss as its paper writes it, for rows with one label each.
double textbookContrastiveLoss(const std::vector<float>& vectors, const Batch& batch) {
    const auto rows = batch.rows();
    const auto partOfRow = [&](const std::vector<float>& values, std::int64_t row) {
        return std::span(values).subspan(row * values.size() / rows, values.size() / rows);
    };
    const auto dot = [&](const std::vector<float>& values, std::int64_t i, std::int64_t j) {
        const auto first = partOfRow(values, i);
        return std::inner_product(first.begin(), first.end(), partOfRow(values, j).begin(), 0.0);
    };
    double sum = 0;
    for (std::int64_t i = 0; i < rows; ++i) {
        double all = 0;
        double alike = 0;
        double count = 0;
        for (std::int64_t j = 0; j < rows; ++j) {
            if (j == i) continue;
            const double logit = dot(vectors, i, j) / std::sqrt(dot(vectors, i, i) * dot(vectors, j, j)) / 0.1;
            all += std::exp(logit);
            alike += dot(batch.targets, i, j) * logit;
            count += dot(batch.targets, i, j);
        }
        if (count > 0) sum += std::log(all) - alike / count;
    }
    return sum / static_cast<double>(rows);
}

void contrastiveGradientMatchesFiniteDifference(Case given) {
    const std::string name = "layer.0.output.weight";
    const auto gradientWith = [&](double weight) {
        given.training.loss.contrastiveWeight = weight;
        const auto learner = given.learner();
        learner->accumulate(given.batch(), 0.5, 7);
        return toFloats(learner->gradients().at(name));
    };
    auto gradient = gradientWith(2);
    std::ranges::transform(gradient, gradientWith(0), gradient.begin(), std::minus());
    const double length = std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0));
    require(length > 1e-3, "the contrastive loss has no gradient");
    const auto lossAfter = [&](double step) {
        const auto learner = given.learner();
        auto weight = toFloats(learner->weights().at(name));
        for (std::size_t i = 0; i < weight.size(); ++i) weight[i] += static_cast<float>(step * gradient[i] / length);
        learner->setWeights({{name, makeTensor(learner->weights().at(name).shape, weight)}});
        return textbookContrastiveLoss(learner->outputLayerInputs(given.batch()), given.batch());
    };
    require(std::fabs((lossAfter(0.01) - lossAfter(-0.01)) / 0.02 / length - 1) < 0.01, "the slope differs");
}

// SGD moves each weight by its gradient times the rate.
void headHasItsOwnRate(Case given) {
    given.training.optimizer = {.kind = OptimizerKind::Sgd, .headRateFactor = 5};
    const auto learner = given.learner();
    learner->accumulate(given.batch(), 1, 7);
    std::map<std::string, std::vector<float>> expected;
    for (const auto& [name, rate] : {std::pair{"head.output.weight", 0.5F}, {"layer.0.output.weight", 0.1F}}) {
        const auto gradient = toFloats(learner->gradients().at(name));
        auto& weight = expected[name] = toFloats(learner->weights().at(name));
        for (std::size_t i = 0; i < weight.size(); ++i) weight[i] -= rate * gradient[i];
    }
    learner->update(0.1, 1);
    for (const auto& [name, weight] : expected) requireClose(toFloats(learner->weights().at(name)), weight, 1e-6, name);
}

void batchesThatDoNotFitAreRefused(const Case& base) {
    const auto given = base.withTokenHead();
    const auto learner = given.learner();
    const auto refuses = [&](const std::function<void(Batch&)>& damage, const std::string& expected) {
        auto batch = given.batch();
        damage(batch);
        requireRefusal([&] { learner->accumulate(batch, 1, 0); }, expected);
    };
    refuses([](Batch& batch) { batch.outputRows.back() = 0; }, "lies outside");
    refuses([](Batch& batch) { batch.outputOffsets.pop_back(); }, "outputOffsets");
    refuses([](Batch& batch) { batch.outputOffsets.clear(); }, "outputOffsets");
    refuses([](Batch& batch) { batch.targets.pop_back(); }, "one target for each logit");
    refuses([](Batch& batch) { batch.targetsPerSequence = true; }, "targetsPerSequence");
}

}

void addHeadChecks(Checks& checks, const std::string& way, const ComputeSpec& compute) {
    const Case given{.compute = compute};
    const auto add = [&](const std::string& name, const std::function<void()>& check) {
        checks.emplace_back(way + " heads: " + name, check);
    };
    add("each matches autograd", [given] { everyHeadMatchesAutograd(given); });
    add("those with a norm match autograd", [given] { headsWithANormMatchAutograd(given); });
    add("a batch's parts add up to the whole", [dropping = given.withDropoutByIndex()] {
        partsAddUpToTheWhole(dropping.withTokenHead());
        partsAddUpToTheWhole(dropping.withTokenHead().withLoraDroppingByIndex());
        partsAddUpToTheWhole(dropping.withSquaredError());
        partsAddUpToTheWhole(dropping.withMeanReadout());
        partsAddUpToTheWhole(dropping.withMeanOfTokens());
        partsAddUpToTheWhole(dropping.withMeanReadout().withAllBlockOptions());
        partsAddUpToTheWhole(dropping.asModernBert().withDropoutByIndex());
        partsAddUpToTheWhole(dropping.asModernBert().withDropoutByIndex().withTokenHead().withLoraDroppingByIndex());
    });
    add("a token head uses its family's dropout", [given] { tokenHeadUsesItsFamilysDropout(given); });
    add("the contrastive gradient matches a finite difference", [given] {
        contrastiveGradientMatchesFiniteDifference(given);
        contrastiveGradientMatchesFiniteDifference(given.withMeanOfTokens());
        contrastiveGradientMatchesFiniteDifference(given.asModernBert());
    });
    add("the head has its own rate", [given] { headHasItsOwnRate(given); });
    add("batches that do not fit are refused", [given] { batchesThatDoNotFitAreRefused(given); });
}

}
