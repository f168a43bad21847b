// The attention kernels alone, on sequences of several tiles, against autograd through a dense matrix of doubles.
#include "core/backend/kernels/cpu/tiled_attention.h"
#include "core/backend/kernels/gpu/gpu_kernels.h"
#include "core/backend/nn/relative_bias.h"
#include "tests/backend/checks.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>

namespace trainyard::tests {
namespace {

using backend::AttentionKernel;
using backend::AttentionLayout;
using backend::Projections;

struct AttentionCase {
    Batch batch;
    backend::AttentionShape shape{.heads = 2, .keyValueHeads = 2};
    std::int64_t width = 32;
    bool outputsOnly = false;
    backend::Dropout dropout;
    std::int64_t reach = 0;  // of the bias; 0 for none
    double deviation = 1;    // of the queries
};

// The values that go in, or their gradients with the context in place of its own.
struct AttentionTensors {
    Projections projections;
    at::Tensor bias;
    at::Tensor context;
};

// A fused kernel, or without one the ATen form.
struct AttentionWay {
    const AttentionKernel* kernel = nullptr;
    std::string device = "cpu";
    bool flash = false;  // the GPU's kernels, in bfloat16
};

const LearnerSpec anySpec{.encoder = {.vocabulary = 10}, .labels = 2};

Batch sequencesOf(const std::vector<int>& lengths) { return randomBatch(anySpec, lengths, 1); }

AttentionTensors randomInputs(const AttentionCase& given) {
    const auto generator = at::detail::createCPUGenerator(1);
    const auto normal = [&](std::int64_t rows, std::int64_t columns) {
        return at::empty({rows, columns}).normal_(0, 1, generator);
    };
    const auto tokens = std::ssize(given.batch.tokens);
    const auto queries = given.outputsOnly ? given.batch.outputs() : tokens;
    const auto width = given.shape.heads * given.width;
    const auto keysAndValues = normal(tokens, 2 * given.shape.keyValueHeads * given.width).chunk(2, 1);
    return {.projections = {normal(queries, width) * given.deviation, keysAndValues[0], keysAndValues[1]},
            .bias = given.reach > 0 ? normal(2 * given.reach + 1, given.shape.heads) : at::Tensor(),
            .context = normal(queries, width)};
}

AttentionTensors attendBothWays(const AttentionWay& way, const AttentionCase& given, const AttentionTensors& inputs) {
    const auto moved = [&](const at::Tensor& tensor) {
        return tensor.defined() ? tensor.to(way.device, way.flash ? at::kBFloat16 : at::kFloat) : tensor;
    };
    const auto unset = [](const at::Tensor& like) { return like.new_full(like.sizes(), NAN); };
    const auto& [query, key, value] = inputs.projections;
    const Projections own{moved(query), moved(key), moved(value)};
    const Projections gradients{unset(own.query), unset(own.key), unset(own.value)};
    backend::DistanceBias bias{.value = moved(inputs.bias)};
    if (given.reach > 0) bias.gradient = bias.value.new_zeros(bias.value.sizes());
    backend::BatchTensors tensors;
    backend::Upload upload(way.device);
    tensors.stageTokens(given.batch, upload);
    tensors.stageSequences(given.batch, upload);
    upload.send();
    const AttentionLayout layout(given.batch, tensors, given.shape, given.outputsOnly);
    const auto gradient = moved(inputs.context);
    backend::RoundedWeights none;
    const auto kernels = way.flash ? backend::makeGpuKernels(none) : std::make_unique<backend::Kernels>();
    const auto attended = way.kernel ? backend::attendInTiles(*way.kernel, own, layout, given.dropout, bias)
                                     : kernels->attend(own, layout, given.dropout, bias);
    if (way.kernel)
        backend::attendInTilesBackward(*way.kernel, gradient, own, attended, layout, given.dropout, bias, gradients);
    else
        kernels->attendBackward(gradient, own, attended, layout, given.dropout, bias, gradients);
    return {gradients, bias.gradient, attended.context};
}

// Whether a token sees a key of its sequence, from what the parts of an infilling row are for.
bool sees(const Batch& batch, std::int64_t sequence, std::int64_t token, std::int64_t key) {
    if (batch.infills.empty()) return true;
    const auto [source, queries] = batch.infills[sequence];
    if (key < source || key == token) return true;
    return key <= (token < source + queries ? token : token - queries);
}

// For one sequence, each as [heads, queries, keys] or as [queries, keys].
struct DenseTables {
    at::Tensor hidden;
    at::Tensor biasRows;
    at::Tensor dropoutFactors;
};

// Dropout numbers the probabilities as a padded [sequences, heads, queries, keys], which stored runs depend on.
DenseTables denseTables(const AttentionCase& given, std::int64_t sequence) {
    const auto& batch = given.batch;
    const auto first = batch.offsets[sequence];
    const auto keys = batch.lengthOf(sequence);
    std::int64_t mostKeys = batch.shard.longestRow;
    std::int64_t mostOutputs = batch.shard.mostOutputs;
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        mostKeys = std::max(mostKeys, batch.lengthOf(row));
        mostOutputs = std::max(mostOutputs, batch.outputsOf(row));
    }
    std::vector<std::int64_t> tokens;
    for (const auto row : outputRowsOf(given.outputsOnly ? batch : withAllTokensAsOutputs(batch)))
        if (row >= first && row < first + keys) tokens.push_back(row - first);
    const auto queries = std::ssize(tokens);
    const auto position = [&](std::int64_t token) {
        return batch.positions.empty() ? token : batch.positions[first + token];
    };
    const auto heads = given.shape.heads;
    const auto window = given.shape.slidingWindow;
    std::vector<std::int64_t> hidden(queries * keys);
    std::vector<std::int64_t> biasRows(queries * keys);
    std::vector<double> factors(heads * queries * keys);
    for (std::int64_t i = 0; i < queries * keys; ++i) {
        const auto query = i / keys;
        const auto key = i % keys;
        const auto distance = position(key) - position(tokens[query]);
        hidden[i] = !sees(batch, sequence, tokens[query], key) || (window > 0 && std::abs(distance) >= window) ? 1 : 0;
        biasRows[i] = given.reach + std::clamp(distance, -given.reach, given.reach);
        for (std::int64_t head = 0; head < heads; ++head) {
            const auto row = (sequence * heads + head) * (given.outputsOnly ? mostOutputs : mostKeys) + query;
            factors[head * queries * keys + i] = given.dropout.factor(static_cast<std::uint32_t>(row * mostKeys + key));
        }
    }
    return {at::tensor(hidden).view({queries, keys}).ne(0), at::tensor(biasRows).view({queries, keys}),
            at::tensor(factors).view({heads, queries, keys})};
}

AttentionTensors denseAttention(const AttentionCase& given, const AttentionTensors& inputs) {
    const auto leaf = [](const at::Tensor& tensor) { return tensor.to(at::kDouble).requires_grad_(); };
    const auto query = leaf(inputs.projections.query);
    const auto key = leaf(inputs.projections.key);
    const auto value = leaf(inputs.projections.value);
    const auto bias = given.reach > 0 ? leaf(inputs.bias) : at::Tensor();
    const auto asHeads = [&](const at::Tensor& rows, std::int64_t first, std::int64_t count) {
        const auto heads = rows.size(1) / given.width;
        return rows.narrow(0, first, count)
            .unflatten(1, {heads, given.width})
            .transpose(0, 1)
            .repeat_interleave(given.shape.heads / heads, 0);
    };
    std::vector<at::Tensor> contexts;
    for (std::int64_t s = 0, firstQuery = 0; s < given.batch.rows(); ++s) {
        const auto [hidden, biasRows, factors] = denseTables(given, s);
        const auto keysOf = [&](const at::Tensor& rows) {
            return asHeads(rows, given.batch.offsets[s], given.batch.lengthOf(s));
        };
        auto scores = asHeads(query, firstQuery, hidden.size(0)).matmul(keysOf(key).mT()) /
                      std::sqrt(static_cast<double>(given.width));
        if (bias.defined()) scores = scores + bias.t().index_select(1, biasRows.flatten()).view(scores.sizes());
        const auto weights = scores.masked_fill(hidden, -INFINITY).softmax(2) * factors;
        contexts.push_back(weights.matmul(keysOf(value)).transpose(0, 1).flatten(1));
        firstQuery += hidden.size(0);
    }
    const auto context = at::cat(contexts);
    (context * inputs.context).sum().backward();
    return {{query.grad(), key.grad(), value.grad()}, bias.defined() ? bias.grad() : bias, context.detach()};
}

void requireSame(const AttentionTensors& actual, const AttentionTensors& expected, double tolerance,
                 const std::string& when) {
    const auto compare = [&](const at::Tensor& own, const at::Tensor& other, const std::string& what) {
        requireClose(toFloats(backend::exportTensor(own.to(at::kFloat))),
                     toFloats(backend::exportTensor(other.to(at::kFloat))), tolerance, when + ": " + what);
    };
    compare(actual.context, expected.context, "the context");
    compare(actual.projections.query, expected.projections.query, "a query's gradient");
    compare(actual.projections.key, expected.projections.key, "a key's gradient");
    compare(actual.projections.value, expected.projections.value, "a value's gradient");
    if (expected.bias.defined()) compare(actual.bias, expected.bias, "the bias's gradient");
}

void matchesDense(const AttentionWay& way, const AttentionCase& given, const std::string& when) {
    const auto inputs = randomInputs(given);
    requireSame(attendBothWays(way, given, inputs), denseAttention(given, inputs), 2e-5 * given.deviation, when);
}

void everyOptionMatchesDense(const AttentionWay& way, AttentionCase given) {
    matchesDense(way, given, "plain");
    given.dropout = {0.2, 0x12345678fffff000};  // its indices wrap around
    matchesDense(way, given, "with dropout");
    given.reach = 20;
    matchesDense(way, given, "with a bias");
    for (const std::int64_t window : {2, 7, 65}) {
        given.shape.slidingWindow = window;
        matchesDense(way, given, "with a window of " + std::to_string(window));
    }
    given.shape = {.heads = 4, .keyValueHeads = 2};
    given.width = 26;
    given.batch.shard = {.longestRow = 300, .mostOutputs = 290};
    matchesDense(way, given, "with shared keys, an odd width and a longer row on another rank");
}

void tilesMatchDense(const AttentionWay& way) {
    const auto batch = sequencesOf({1, 47, 211, 96, 5, 49});
    everyOptionMatchesDense(way, {.batch = batch});
    everyOptionMatchesDense(way, {.batch = batch, .outputsOnly = true});
    everyOptionMatchesDense(way, {.batch = withRandomOutputs(batch, anySpec, 1), .outputsOnly = true});
    for (const std::int64_t width : {2, 8, 64, 80})
        matchesDense(way, {.batch = batch, .width = width}, "with a width of " + std::to_string(width));
    matchesDense(way, {.batch = batch, .deviation = 50}, "with scores whose exponentials overflow");
}

void infillingMatchesDense(const AttentionWay& way) {
    auto batch = randomInfillBatch(anySpec, {{5, 3}, {2, 1}, {110, 60}, {3, 70}}, 1);
    everyOptionMatchesDense(way, {.batch = batch});
    everyOptionMatchesDense(way, {.batch = batch, .outputsOnly = true});
}

// A product over a masked key would still spread its NaN, as 0 × NaN.
void windowsSkipFarKeys(const AttentionWay& way) {
    const AttentionCase given{.batch = sequencesOf({700}),
                              .shape = {.heads = 2, .keyValueHeads = 2, .slidingWindow = 9}};
    const auto inputs = randomInputs(given);
    for (const auto row : {0, 699}) inputs.projections.value[row].fill_(NAN);
    const auto result = attendBothWays(way, given, inputs);
    require(result.context[0].isnan().all().item<bool>(), "a value that is not a number was hidden");
    for (const auto& each : {result.context, result.projections.query, result.projections.key})
        require(each.slice(0, 200, 500).isfinite().all().item<bool>(), "keys far outside the window were read");
}

void aScoreThatIsNoNumberShows(const AttentionWay& way) {
    const AttentionCase given{.batch = sequencesOf({150})};
    for (const auto key : {0, 149}) {
        const auto inputs = randomInputs(given);
        inputs.projections.key[key].fill_(NAN);
        require(attendBothWays(way, given, inputs).context.isnan().all().item<bool>(), "the context looks sound");
    }
}

void flashMatchesDense(const AttentionWay& way) {
    const auto batch = sequencesOf({1, 47, 211, 96, 5, 49});
    auto firstOrNone = batch;
    firstOrNone.outputRows = {1, 48};
    firstOrNone.outputOffsets = {0, 0, 1, 2, 2, 2, 2};
    const std::vector<AttentionCase> cases{{.batch = batch},
                                           {.batch = batch, .outputsOnly = true},
                                           {.batch = firstOrNone, .outputsOnly = true},
                                           {.batch = withAllTokensAsOutputs(batch), .outputsOnly = true},
                                           {.batch = withRandomOutputs(batch, anySpec, 1), .outputsOnly = true}};
    for (auto given : cases) {
        for (const std::int64_t window : {0, 2, 65}) {
            given.shape = {.heads = 4, .keyValueHeads = window == 2 ? 4 : 2, .slidingWindow = window};
            const auto inputs = randomInputs(given);
            requireSame(attendBothWays(way, given, inputs), denseAttention(given, inputs), 0.02,
                        "with a window of " + std::to_string(window));
        }
    }
}

// The context is linear in the values. So the two products agree if both passes drop the same probabilities.
void flashDropsAlikeInBothPasses(const AttentionWay& way) {
    AttentionCase given{.batch = sequencesOf({47, 130, 5}), .dropout = {0.5, 3}};
    auto inputs = randomInputs(given);
    inputs.context = attendBothWays(way, given, inputs).context.to(at::kCPU, at::kFloat);
    const auto ofValue = attendBothWays(way, given, inputs).projections.value.to(at::kCPU, at::kFloat);
    requireClose({ofValue.mul(inputs.projections.value).sum().item<float>()},
                 {inputs.context.square().sum().item<float>()}, 0.01, "the slope along the values");
    given.dropout = {0.5, 4};
    require(!attendBothWays(way, given, inputs).context.to(at::kCPU, at::kFloat).equal(inputs.context),
            "another key drops the same probabilities");
}

void threadsChangeNothing(const AttentionWay& way) {
    const AttentionCase given{.batch = sequencesOf({60, 7, 130, 20, 99}), .dropout = {0.1, 1}, .reach = 20};
    const auto inputs = randomInputs(given);
    const int before = at::get_num_threads();
    at::set_num_threads(1);
    const auto alone = attendBothWays(way, given, inputs);
    at::set_num_threads(3);
    const auto shared = attendBothWays(way, given, inputs);
    at::set_num_threads(before);
    requireSame(shared, alone, 0, "on three threads");
}

// The least distance of each bucket, from MPNetEncoder.relative_position_bucket in transformers 5.9.
void bucketsAreMpnets() {
    const std::vector<std::int64_t> starts{0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 23, 32, 46, 64, 91};
    const BlockSpec block{.relativeBuckets = 32};
    for (std::int64_t distance = 1; distance < 600; ++distance) {
        const auto bucket = std::ranges::upper_bound(starts, distance) - starts.begin() - 1;
        require(relativeBucket(-distance, block) == bucket && relativeBucket(distance, block) == 16 + bucket,
                "the bucket is wrong at a distance of " + std::to_string(distance));
    }
    require(relativeBucket(0, block) == 0, "a token's own bucket is wrong");
}

void impossibleSpecsAreRefused() {
    const auto refuses = [](const BlockSpec& block, const std::string& expected) {
        Case given;
        given.encoder.block = block;
        requireRefusal([&] { given.learner(); }, expected);
    };
    refuses({.relativeBuckets = 2}, "at least 4 buckets");
    refuses({.relativeBuckets = 32, .relativeDistance = 8}, "a distance above");
    refuses({.slidingWindow = 3, .globalLayers = {true, false}}, "an entry for each layer");
}

void addChecksOf(Checks& checks, const std::string& name, const AttentionWay& way) {
    const auto add = [&](const std::string& what, void (*check)(const AttentionWay&)) {
        checks.emplace_back(name + " attention " + what, [way, check] { check(way); });
    };
    add("in tiles matches a dense matrix", tilesMatchDense);
    add("for infilling matches a dense matrix", infillingMatchesDense);
    add("skips keys outside the window", windowsSkipFarKeys);
    add("shows a score that is not a number", aScoreThatIsNoNumberShows);
    if (way.device != "cpu") {
        const AttentionWay flash{.device = way.device, .flash = true};
        checks.emplace_back(name + " flash attention matches a dense matrix", [flash] { flashMatchesDense(flash); });
        checks.emplace_back(name + " flash attention drops alike in both passes",
                            [flash] { flashDropsAlikeInBothPasses(flash); });
    }
    if (way.kernel) add("is the same on any number of threads", threadsChangeNothing);
}

}

void addAttentionChecks(Checks& checks, const std::string& way, const ComputeSpec& compute) {
    if (!compute.fusedKernels || compute.device != "cpu") {
        addChecksOf(checks, way, {.device = compute.device});
        return;
    }
    for (const auto& kernel : backend::attentionKernels()) addChecksOf(checks, kernel.name, {.kernel = &kernel});
    checks.emplace_back("attention's relative buckets are MPNet's", bucketsAreMpnets);
    checks.emplace_back("attention refuses impossible specs", impossibleSpecsAreRefused);
}

}
