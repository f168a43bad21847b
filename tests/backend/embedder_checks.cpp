#include "tests/backend/checks.h"
#include "tests/backend/reference_layers.h"
#include "tests/backend/reference_model.h"

#include <ATen/ops/cosine_similarity.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/stack.h>

namespace trainyard::tests {
namespace {

// The textbook encoder's output for every token. It is reached through a token head that changes nothing.
class TextbookEncoder {
public:
    TextbookEncoder(LearnerSpec spec, NamedTensors weights, Batch batch)
        : m_spec(std::move(spec)), m_weights(std::move(weights)), m_batch(withAllTokensAsOutputs(std::move(batch))) {
        const auto width = m_spec.encoder.width;
        m_spec.labels = width;
        m_spec.head = {.name = "token_head", .dense = false};
        m_spec.training.value().loss = {.kind = LossKind::SquaredError};
        std::erase_if(m_weights, [](const auto& entry) { return entry.first.starts_with("embedder."); });
        m_weights["token_head.output.weight"] = makeTensor({width, width}, valuesOf(at::eye(width)));
        m_weights["token_head.output.bias"] = makeTensor({width}, std::vector<float>(width));
        m_batch.targets.assign(m_batch.tokens.size() * width, 0);
        const auto values = referencePass(m_spec, m_weights, m_batch).result.logits;
        outputs = at::tensor(values).to(at::kDouble).view({-1, width}).requires_grad_(true);
    }

    at::Tensor outputs;

    // From the gradient of `outputs`, by way of targets whose squared error has just that gradient.
    NamedTensors gradients() {
        m_batch.targets = valuesOf(outputs - outputs.grad() * outputs.numel() / 2);
        auto all = referencePass(m_spec, m_weights, m_batch).gradients;
        std::erase_if(all, [](const auto& entry) { return entry.first.starts_with("token_head."); });
        return all;
    }

private:
    LearnerSpec m_spec;
    NamedTensors m_weights;
    Batch m_batch;
};

// `places` are those of the rows in their text.
at::Tensor textbookPooling(const at::Tensor& rows, const at::Tensor& places, PoolingMode mode) {
    if (rows.size(0) == 0) return rows.sum(0);
    switch (mode) {
    case PoolingMode::First: return rows[0];
    case PoolingMode::Max: return rows.amax(0);
    case PoolingMode::Mean: return rows.mean(0);
    case PoolingMode::MeanSqrtLength: return rows.sum(0) / std::sqrt(static_cast<double>(rows.size(0)));
    case PoolingMode::WeightedMean: return (rows * (places + 1).unsqueeze(1)).sum(0) / (places + 1).sum();
    case PoolingMode::Last: break;
    }
    return rows[-1];
}

at::Tensor textbookVector(const EmbedderSpec& spec, UsedTensors& tensor, const at::Tensor& outputs, const Batch& batch,
                          std::int64_t row) {
    const auto tokens =
        batch.outputOffsets.empty()
            ? at::arange(batch.offsets[row], batch.offsets[row + 1])
            : at::tensor(batch.outputRows).slice(0, batch.outputOffsets[row], batch.outputOffsets[row + 1]);
    std::vector<at::Tensor> pooled(spec.pooling.size());
    for (std::size_t i = 0; i < pooled.size(); ++i)
        pooled[i] = textbookPooling(outputs.index_select(0, tokens), tokens - batch.offsets[row], spec.pooling[i]);
    auto vector = at::cat(pooled);
    for (std::size_t i = 0; i < spec.dense.size(); ++i) {
        const auto name = "embedder.dense." + std::to_string(i);
        const auto& [outputCount, bias, activation] = spec.dense[i];
        vector = at::linear(vector, tensor(name + ".weight"), bias ? tensor(name + ".bias") : at::Tensor());
        if (activation) vector = activate(vector, *activation);
    }
    return spec.normalized ? vector / vector.norm().clamp_min(1e-12) : vector;
}

struct TextbookLoss {
    at::Tensor value;
    std::vector<float> outcomes;
};

// Each loss as its formula has it, a term at a time.
TextbookLoss textbookTupleLoss(const LossSpec& spec, const at::Tensor& vectors, const std::vector<TextTuple>& tuples) {
    std::vector<std::int64_t> anchors{0};
    for (const auto& tuple : tuples) anchors.push_back(anchors.back() + tuple.sequences);
    const auto cosinesWith = [&](std::int64_t row) {
        return at::cosine_similarity(vectors, vectors[row].unsqueeze(0));
    };
    TextbookLoss loss;
    std::vector<at::Tensor> terms;
    for (std::size_t i = 0; i < tuples.size(); ++i) {
        const auto cosines = cosinesWith(anchors[i]);
        const auto own = cosines[anchors[i] + 1];
        if (spec.kind == LossKind::CoSent) {
            terms.push_back(own * spec.similarityScale);
            loss.outcomes.push_back(own.item<float>());
            continue;
        }
        std::vector<std::int64_t> candidates;
        for (std::int64_t row = 0; row < vectors.size(0); ++row)
            if (!std::ranges::binary_search(anchors, row) && std::ranges::count(tuples[i].notNegatives, row) == 0)
                candidates.push_back(row);
        const auto rivals = cosines.index_select(0, at::tensor(candidates));
        terms.push_back((rivals * spec.similarityScale).logsumexp(0) - own * spec.similarityScale);
        loss.outcomes.push_back(1 + (rivals > own).sum().item<float>());
    }
    if (spec.kind != LossKind::CoSent) return {at::stack(terms).mean(), loss.outcomes};
    std::vector<at::Tensor> exponents{terms[0] * 0};
    for (std::size_t i = 0; i < tuples.size(); ++i)
        for (std::size_t j = 0; j < tuples.size(); ++j)
            if (tuples[i].score < tuples[j].score) exponents.push_back(terms[i] - terms[j]);
    return {at::stack(exponents).logsumexp(0), loss.outcomes};
}

void embedderMatchesAutograd(const Case& given, const Batch& batch, bool comparesOutcomes = true) {
    const auto learner = given.learner();
    auto weights = learner->weights();
    TextbookEncoder encoder(given.spec(), weights, batch);
    std::erase_if(weights, [](const auto& entry) { return !entry.first.starts_with("embedder."); });
    UsedTensors dense(weights);
    std::vector<at::Tensor> rows(batch.rows());
    for (std::int64_t row = 0; row < batch.rows(); ++row)
        rows[row] = textbookVector(given.embedder.value(), dense, encoder.outputs, batch, row);
    const auto vectors = at::stack(rows);
    const auto& spec = given.training.loss;
    auto [loss, outcomes] = textbookTupleLoss(spec, vectors, batch.tuples);
    if (!spec.matryoshkaSizes.empty()) loss = loss * 0;
    for (const auto size : spec.matryoshkaSizes)
        loss = loss + textbookTupleLoss(spec, vectors.narrow(1, 0, size), batch.tuples).value;
    constexpr double share = 0.5;
    (loss * share).backward();
    auto expected = encoder.gradients();
    expected.merge(dense.gradients([](const std::string& /*name*/) { return true; }));

    requireClose(learner->predict(batch), valuesOf(vectors), 1e-4, "a vector's number");
    const auto result = learner->accumulate(batch, share, 0);
    requireClose({static_cast<float>(result.loss)}, valuesOf(loss), 1e-4, "the loss");
    if (comparesOutcomes) requireClose(result.logits, outcomes, 1e-4, "a tuple's outcome");
    requireClose(learner->gradients(), expected, 3e-4);
}

void embedderMatchesAutograd(const Case& given) { embedderMatchesAutograd(given, given.batch()); }

// As with a prompt that is not pooled: each sequence but the shortest loses its first two tokens.
Batch withoutPrompts(Batch batch) {
    batch.outputOffsets = {0};
    for (std::int64_t row = 0; row < batch.rows(); ++row) {
        const auto end = batch.offsets[row + 1];
        for (auto token = std::min(batch.offsets[row] + 2, end - 1); token < end; ++token)
            batch.outputRows.push_back(token);
        batch.outputOffsets.push_back(std::ssize(batch.outputRows));
    }
    return batch;
}

void everyPoolingMatchesAutograd(const Case& base) {
    using enum PoolingMode;
    for (const auto& modes : std::vector<std::vector<PoolingMode>>{
             {Mean}, {First}, {Last}, {Max}, {Last, WeightedMean, Max, First, MeanSqrtLength, Mean}}) {
        const auto given = base.asEmbedder({.pooling = modes, .normalized = modes.size() == 1});
        embedderMatchesAutograd(given);
        embedderMatchesAutograd(given, withoutPrompts(given.batch()));
    }
}

const EmbedderSpec& withDenseLayers() {
    static const EmbedderSpec spec{
        .dense = {{.outputs = 30, .activation = Activation::Tanh}, {.outputs = 21, .bias = false}}};
    return spec;
}

void denseLayersAndFamiliesMatchAutograd(const Case& base) {
    auto given = base.asEmbedder(withDenseLayers());
    embedderMatchesAutograd(given);
    embedderMatchesAutograd(given.withLora(0));
    embedderMatchesAutograd(given.asModernBert().asEmbedder({.pooling = {PoolingMode::First}}));
    embedderMatchesAutograd(given.asMpnet());
    given.training.freezeEmbeddings = true;
    given.training.frozenLayers = given.encoder.layers;
    embedderMatchesAutograd(given);
}

void everyLossMatchesAutograd(const Case& base) {
    for (const auto kind : {LossKind::InBatchNegatives, LossKind::CoSent}) {
        auto given = base.asEmbedder({}, kind);
        given.training.loss.similarityScale = 7;
        for (const auto& sizes : std::vector<std::vector<std::int64_t>>{{}, {48, 16, 5}, {12}}) {
            given.training.loss.matryoshkaSizes = sizes;
            embedderMatchesAutograd(given);
        }
    }
}

// The loss takes 256 anchors at a time. With so many, some ranks turn on rounding.
void manyAnchorsMatchAutograd(const Case& base) {
    auto given = base.asEmbedder({});
    given.encoder.layers = 1;
    auto batch = randomBatch(given.spec(), std::vector(600, 2), 1);
    batch.tuples.resize(300);
    batch.tuples[299].notNegatives = {1, 3, 5, 595, 597};
    embedderMatchesAutograd(given, batch, false);
}

// No two scores differ, or no negative is left.
void nothingToLearnGivesNoGradient(const Case& base) {
    for (const auto kind : {LossKind::InBatchNegatives, LossKind::CoSent}) {
        const auto given = base.asEmbedder({}, kind);
        auto batch = randomBatch(given.spec(), {4, 5, 6, 7}, 1);
        batch.tuples = {{.score = 1, .notNegatives = {3}}, {.score = 1, .notNegatives = {1}}};
        const auto learner = given.learner();
        require(learner->accumulate(batch, 1, 0).loss == 0, "there is a loss");
        require(learner->update(0.01, 1) == 0, "there is a gradient");
    }
}

void largeScaleStaysFinite(const Case& base) {
    for (const auto kind : {LossKind::InBatchNegatives, LossKind::CoSent}) {
        auto given = base.asEmbedder({}, kind);
        given.training.loss.similarityScale = 1e5;
        const auto learner = given.learner();
        const double loss = learner->accumulate(given.batch(), 1, 0).loss;
        require(std::isfinite(loss) && loss > 1000, "the loss is " + std::to_string(loss));
        require(std::isfinite(learner->update(0.01, 1)), "the gradient is not finite");
    }
}

void cachingChangesNothing(const Case& base) {
    const auto dropping = base.withDropoutByIndex();
    auto recomputing = dropping.asModernBert().withDropoutByIndex().asEmbedder({});
    recomputing.training.recomputeActivations = true;
    for (auto given :
         {dropping.asEmbedder(withDenseLayers()), dropping.asEmbedder({}, LossKind::CoSent).withLoraDroppingByIndex(),
          dropping.asMpnet().asEmbedder({.pooling = {PoolingMode::First}}), recomputing}) {
        for (const auto& batch : {given.batch(), withoutPrompts(given.batch())}) {
            given.training.tokensAtOnce = 1000;
            const auto atOnce = given.learner();
            const auto expected = atOnce->accumulate(batch, 1, 7);
            require(!given.dropsByIndex() || given.learner()->accumulate(batch, 1, 8).loss != expected.loss,
                    "nothing is dropped");
            for (const int tokens : {1, 40}) {
                given.training.tokensAtOnce = tokens;
                const auto inParts = given.learner();
                const auto result = inParts->accumulate(batch, 1, 7);
                require(std::fabs(result.loss - expected.loss) < 1e-4, "the loss differs");
                requireClose(result.logits, expected.logits, 1e-5, "a tuple's outcome");
                requireClose(inParts->gradients(), atOnce->gradients(), 1e-4);
            }
        }
    }
}

void firstTokenPrunesTheLastLayer(const Case& base) {
    const auto rowsOfLastProduct = [&](PoolingMode mode) {
        const auto given = base.asEmbedder({.pooling = {mode}});
        const auto summary = given.learner()->summarize(given.batch());
        const auto last = std::ranges::find(summary, "layer.2.output", &LayerSummary::name);
        require(last != summary.end(), "the summary lacks the last product");
        return last->input.front();
    };
    const auto batch = base.asEmbedder({}).batch();
    require(rowsOfLastProduct(PoolingMode::First) == batch.rows(), "it computes more than the first tokens");
    require(rowsOfLastProduct(PoolingMode::Mean) == std::ssize(batch.tokens), "it leaves tokens out of the mean");
}

void wrongTuplesAreRefused(const Case& base) {
    auto given = base.asEmbedder({});
    const auto refuses = [&](const std::vector<TextTuple>& tuples, const std::string& expected) {
        auto batch = randomBatch(given.spec(), {4, 5, 6, 7}, 1);
        batch.tuples = tuples;
        requireRefusal([&] { given.learner()->accumulate(batch, 1, 0); }, expected);
    };
    refuses({}, "take up all");
    refuses({{.sequences = 1}, {.sequences = 3}}, "two sequences or more");
    refuses({{.notNegatives = {4}}, {}}, "notNegatives");
    given.training.loss.matryoshkaSizes = {49};
    refuses({{}, {}}, "Matryoshka");
    given.training.loss = {.kind = LossKind::CoSent};
    refuses({{.sequences = 4}}, "CoSENT");
}

}

void addEmbedderChecks(Checks& checks, const std::string& way, const ComputeSpec& compute) {
    const auto add = [&](const std::string& name, void (*check)(const Case&)) {
        checks.emplace_back(way + " embedder: " + name, [check, compute] { check({.compute = compute}); });
    };
    add("every pooling matches autograd", everyPoolingMatchesAutograd);
    add("dense layers and families match autograd", denseLayersAndFamiliesMatchAutograd);
    add("every loss matches autograd", everyLossMatchesAutograd);
    add("many anchors match autograd", manyAnchorsMatchAutograd);
    add("nothing to learn gives no gradient", nothingToLearnGivesNoGradient);
    add("a large scale stays finite", largeScaleStaysFinite);
    add("caching gradients changes nothing", cachingChangesNothing);
    add("the first token prunes the last layer", firstTokenPrunesTheLastLayer);
    add("wrong tuples are refused", wrongTuplesAreRefused);
}

}
