#include "tests/backend/checks.h"

namespace trainyard::tests {
namespace {

void everyHeadMatchesAutograd(const Case& base) {
    for (auto given : {base.withTokenHead(), base.withMeanReadout(), base.withSquaredError(),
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
    add("a batch's parts add up to the whole", [dropping = given.withDropout()] {
        partsAddUpToTheWhole(dropping.withTokenHead());
        partsAddUpToTheWhole(dropping.withTokenHead().withLora(0.2));
        partsAddUpToTheWhole(dropping.withSquaredError());
        partsAddUpToTheWhole(dropping.withMeanReadout());
        partsAddUpToTheWhole(dropping.withMeanReadout().withAllBlockOptions());
    });
    add("a token head uses its family's dropout", [given] { tokenHeadUsesItsFamilysDropout(given); });
    add("batches that do not fit are refused", [given] { batchesThatDoNotFitAreRefused(given); });
}

}
