#include "core/backend/linear_probe.h"
#include "tests/backend/checks.h"

#include <numeric>

namespace trainyard::tests {
namespace {

// Case::batch has six sequences. Here they are the windows of three rows, which have three, one and two.
Batch batchInWindows(const Case& given, WindowPooling pooling) {
    auto batch = given.batch();
    batch.windowOffsets = batch.offsets;
    batch.offsets = {0, batch.windowOffsets[3], batch.windowOffsets[4], batch.windowOffsets[6]};
    batch.targets.resize(3 * given.labels);
    batch.windowPooling = pooling;
    return batch;
}

void rowsPoolTheirWindowsLogits(const Case& given, WindowPooling pooling) {
    const auto learner = given.learner();
    const auto ofWindows = learner->predict(given.batch());
    std::vector<float> expected;
    for (const auto& [first, end] : {std::pair(0, 3), {3, 4}, {4, 6}})
        for (std::int64_t label = 0; label < given.labels; ++label) {
            float sum = 0;
            float largest = -INFINITY;
            for (auto window = first; window < end; ++window) {
                sum += ofWindows[window * given.labels + label];
                largest = std::max(largest, ofWindows[window * given.labels + label]);
            }
            expected.push_back(pooling == WindowPooling::Max ? largest : sum / static_cast<float>(end - first));
        }
    requireClose(learner->predict(batchInWindows(given, pooling)), expected, 1e-5, "a predicted logit");
    requireClose(learner->accumulate(batchInWindows(given, pooling), 1, 7).logits, expected, 1e-5, "a trained logit");
}

void windowGradientMatchesFiniteDifference(const Case& given, WindowPooling pooling) {
    const std::string name = "layer.0.output.weight";
    const auto batch = batchInWindows(given, pooling);
    const auto learner = given.learner();
    learner->accumulate(batch, 1, 7);
    const auto gradient = toFloats(learner->gradients().at(name));
    const auto start = toFloats(learner->weights().at(name));
    const double length = std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0));
    const auto lossAfter = [&](double step) {
        auto weight = start;
        for (std::size_t i = 0; i < weight.size(); ++i) weight[i] += static_cast<float>(step * gradient[i] / length);
        learner->setWeights({{name, makeTensor(learner->weights().at(name).shape, weight)}});
        return learner->accumulate(batch, 1, 7).loss;
    };
    require(std::fabs((lossAfter(0.002) - lossAfter(-0.002)) / 0.004 / length - 1) < 0.01, "the slope differs");
}

// The second part has no row with several windows, and the third no row at all.
void partsInWindowsAddUp(const Case& given, WindowPooling pooling) {
    const auto whole = batchInWindows(given, pooling);
    const auto atOnce = given.learner();
    const auto expected = atOnce->accumulate(whole, 1, 7);
    const auto inParts = given.learner();
    std::vector<float> logits;
    for (const auto& [first, end] : {std::pair(0, 1), {1, 2}, {2, 2}, {2, 3}})
        std::ranges::copy(inParts->accumulate(partOf(whole, first, end), (end - first) / 3.0, 7).logits,
                          std::back_inserter(logits));
    requireClose(logits, expected.logits, 1e-5, "a logit");
    requireClose(inParts->gradients(), atOnce->gradients(), 1e-4);
}

void repeatedWindowsTrainAsOne(Case given, WindowPooling pooling) {
    given.training.loss.contrastiveWeight = 1;
    const auto plain = given.batch();
    Batch repeated{.targets = plain.targets, .windowOffsets = {0}, .windowPooling = pooling};
    for (std::int64_t row = 0; row < plain.rows(); ++row) {
        for (std::int64_t copy = 0; copy <= row % 3; ++copy) {
            for (auto i = plain.offsets[row]; i < plain.offsets[row + 1]; ++i) {
                repeated.tokens.push_back(plain.tokens[i]);
                repeated.types.push_back(plain.types[i]);
            }
            repeated.windowOffsets.push_back(std::ssize(repeated.tokens));
        }
        repeated.offsets.push_back(std::ssize(repeated.tokens));
    }
    const auto once = given.learner();
    const auto often = given.learner();
    once->accumulate(plain, 1, 7);
    often->accumulate(repeated, 1, 7);
    requireClose(often->gradients(), once->gradients(), 1e-4);
}

// A true row has one of its windows at 1 and the others at 0. A false row has all at 0.2, so their means overlap.
void probeFindsTheWindowThatDecides() {
    LabelledVectors data{.width = 2, .outputs = 1, .firstWindows = {0}};
    std::vector<std::int64_t> rows(40);
    std::iota(rows.begin(), rows.end(), 0);
    for (const auto row : rows) {
        const bool isTrue = row % 2 == 0;
        const auto windows = 1 + row / 2 % 8;
        for (std::int64_t window = 0; window < windows; ++window) {
            const float ofTrueRow = window == windows - 1 ? 1 : 0;
            data.vectors.insert(data.vectors.end(), {isTrue ? ofTrueRow : 0.2F, static_cast<float>(window % 2)});
        }
        data.targets.push_back(isTrue ? 1 : 0);
        data.firstWindows.push_back(data.firstWindows.back() + windows);
    }
    const auto logits =
        logitsOf(fitLinearProbe(data, rows, {.loss = {.multiLabel = true}, .penalty = 0.1}), data, rows);
    require(logits.size() == rows.size(), "there is not one logit for each row");
    for (const auto row : rows) require((logits[row] > 0) == (row % 2 == 0), "a row is on the wrong side");
}

void windowsThatDoNotFitAreRefused(const Case& given) {
    auto batch = batchInWindows(given, WindowPooling::Mean);
    batch.windowOffsets.erase(batch.windowOffsets.begin() + 3);
    requireRefusal([&] { given.learner()->predict(batch); }, "windowOffsets");
}

}

void addWindowChecks(Checks& checks, const std::string& way, const ComputeSpec& compute) {
    const Case base{.compute = compute};
    const auto addForEachHead = [&](const std::string& name, const Case& start, const auto& check) {
        checks.emplace_back(way + " windows: " + name, [start, check] {
            for (const auto& given : {start, start.withMeanOfTokens(), start.withAllBlockOptions()})
                for (const auto pooling : {WindowPooling::Mean, WindowPooling::Max}) check(given, pooling);
        });
    };
    addForEachHead("rows pool their windows' logits", base, &rowsPoolTheirWindowsLogits);
    addForEachHead("the gradient matches a finite difference", base.withDropout(),
                   &windowGradientMatchesFiniteDifference);
    addForEachHead("a batch's parts add up to the whole", base.withDropoutByIndex(), &partsInWindowsAddUp);
    addForEachHead("repeats of a window train as one", base, &repeatedWindowsTrainAsOne);
    checks.emplace_back(way + " windows: those that do not fit are refused",
                        [base] { windowsThatDoNotFitAreRefused(base); });
    if (way == "fused")
        checks.emplace_back("windows: the probe finds the one that decides", probeFindsTheWindowThatDecides);
}

}
