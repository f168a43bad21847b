#include "tests/backend/checks.h"

namespace trainyard::tests {
namespace {

void blockMatchesAutograd(Case given, const BlockSpec& block) {
    given.encoder.heads = 4;
    given.encoder.block = block;
    matchesAutograd(given.withTokenHead());
    matchesAutograd(given.withLora(0));
}

void allOptionsMatchAutograd(const Case& base) {
    auto given = base.withAllBlockOptions();
    matchesAutograd(given);
    matchesAutograd(given.withMeanReadout());
    auto adapted = given.withLora(0).withTokenHead();
    adapted.training.lora->targets.insert("key");
    adapted.training.frozenLayers = 1;
    matchesAutograd(adapted);
    given.training.freezeEmbeddings = true;
    for (const int frozen : {2, 3}) {
        given.training.frozenLayers = frozen;
        matchesAutograd(given);
    }
}

// Each of the 3 blocks carries a change 2 positions further.
void windowLimitsReach(Case given) {
    given.encoder.block.slidingWindow = 3;
    const auto learner = given.learner();
    const auto batch = randomBatch(given.spec(), {12}, 1);
    const auto before = learner->predict(batch);
    for (const int place : {6, 7}) {
        auto changed = batch;
        changed.tokens[place] = (changed.tokens[place] + 1) % given.encoder.vocabulary;
        require((learner->predict(changed) == before) == (place == 7), "the first token's reach is not 6");
    }
}

void impossibleBlocksAreRefused(const Case& base) {
    const auto refuses = [&](std::int64_t heads, const BlockSpec& block, const std::string& expected) {
        auto given = base;
        given.encoder.heads = heads;
        given.encoder.block = block;
        requireRefusal([&] { given.learner(); }, expected);
    };
    refuses(4, {.keyValueHeads = 3}, "must divide");
    refuses(16, {.positions = PositionKind::Rotary}, "even width");
    refuses(4, {.slidingWindow = -1}, "sliding window");
}

}

void addBlockChecks(Checks& checks, const std::string& way, const ComputeSpec& compute) {
    const Case given{.compute = compute};
    const auto add = [&](const std::string& name, const std::function<void()>& check) {
        checks.emplace_back(way + " blocks: " + name, check);
    };
    const auto addOption = [&](const std::string& name, const BlockSpec& block) {
        add(name + " matches autograd", [given, block] { blockMatchesAutograd(given, block); });
    };
    addOption("RMSNorm", {.norm = NormKind::RmsNorm});
    addOption("pre-norm", {.normPlace = NormPlace::Pre});
    addOption("RoPE", {.positions = PositionKind::Rotary});
    addOption("grouped-query attention", {.keyValueHeads = 2});
    addOption("a gated MLP", {.mlp = MlpKind::Gated});
    addOption("no bias", {.bias = false});
    addOption("a sliding window", {.slidingWindow = 4});
    add("all options together match autograd", [given] { allOptionsMatchAutograd(given); });
    add("gradients with dropout",
        [given] { dropoutGradientMatchesFiniteDifference(given.withAllBlockOptions().withTokenHead().withDropout()); });
    add("a window limits a token's reach", [given] { windowLimitsReach(given); });
    add("impossible ones are refused", [given] { impossibleBlocksAreRefused(given); });
}

}
