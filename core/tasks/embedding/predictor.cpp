#include "core/tasks/embedding/predictor.h"

#include "core/tasks/embedding/corpus_file.h"
#include "core/tasks/embedding/export.h"
#include "core/tasks/embedding/metrics.h"
#include "core/tasks/embedding/predictions.h"
#include "core/tasks/embedding/report.h"
#include "core/tasks/embedding/vector_sizes.h"
#include "core/tasks/encoding.h"

#include <algorithm>
#include <format>

namespace trainyard {
namespace {

TextSide sideOfRowToEmbed(const Example& row) {
    const auto* side = row.annotation.as<TextSide>();
    return side ? *side : TextSide::Unknown;
}

}

EmbeddingPredictor::EmbeddingPredictor(const PredictorSetup& setup)
    : m_config(setup.config), m_model(setup.model), m_head(m_model, m_config.embedding),
      m_size(m_config.embedding.size > 0 ? m_config.embedding.size : m_head.statedSize()) {
    checkVectorSizes(m_config, m_head.vectorSize());
    auto& length = setup.config.data.maxLength;
    if (length == 0) length = m_head.maxLength();
    limitMaxLength(setup.config, m_model);
    if (const auto least = m_model.tokenizer.specialCount(false) + 1; length < least)
        throw InputError({.key = "data.max_length",
                          .cause = std::format("data.max_length is {}, which leaves no room for text", length),
                          .remedy = std::format("Use {} or more", least)});
}

// The run's own data.text_pair is the column of positives, which says nothing of a file to predict.
bool EmbeddingPredictor::readsPairs() const {
    return m_config.data.textPair && m_config.data.isSetForFile("data.text_pair");
}

TextSide EmbeddingPredictor::statedSide() const {
    if (m_config.embedding.role == "query") return TextSide::Anchor;
    return m_config.embedding.role == "document" ? TextSide::Positive : TextSide::Unknown;
}

std::string EmbeddingPredictor::promptOf(TextSide side) const {
    // Both texts of a scored pair were trained as queries.
    const bool isSymmetric = !m_config.data.label.empty() && statedSide() == TextSide::Unknown;
    if (side == TextSide::Anchor || isSymmetric) return m_head.queryPrompt();
    if (side == TextSide::Unknown && !m_head.modules().defaultPromptName.empty()) return m_head.defaultPrompt();
    return m_head.documentPrompt();
}

Strings EmbeddingPredictor::roleWarnings(TextSide side) const {
    if (side != TextSide::Unknown || statedSide() != TextSide::Unknown ||
        promptOf(TextSide::Anchor) == promptOf(TextSide::Positive))
        return {};
    const auto prompt = promptOf(side);
    return {std::format("This model embeds queries and documents differently, and these texts get {}. To choose, set "
                        "embedding.role to query or document",
                        prompt.empty() ? "no prompt" : "the prompt " + inQuotes(prompt))};
}

TextForm EmbeddingPredictor::formWith(const std::string& prompt) const {
    return textFormOf(m_model, m_head, prompt, m_config.data.maxLength);
}

Examples EmbeddingPredictor::readAnswered(const std::filesystem::path& file, const DataConfig& settings,
                                          Strings& warnings) const {
    return loadEmbeddingRows(file, settings, warnings);
}

void EmbeddingPredictor::readTexts(const std::filesystem::path& file, const DataConfig& settings, Strings& warnings,
                                   const RowSink& take) const {
    if (readsPairs()) {
        loadTextsToEmbed(file, settings, warnings, take);
        return;
    }
    const auto side = sideOfTextsToEmbed(file, settings, statedSide());
    std::ranges::copy(roleWarnings(side), std::back_inserter(warnings));
    const auto role = statedSide() == TextSide::Unknown ? side : statedSide();
    const auto markAndTake = [&](Examples rows, const RowSink::Columns& columns) {
        for (auto& row : rows) row.annotation = Annotation::of(role);
        take(std::move(rows), columns);
    };
    loadTextsToEmbed(file, settings, warnings, markAndTake, statedSide());
}

TextVectors EmbeddingPredictor::vectorsOf(const TextEmbedder& embedder, const Examples& rows) const {
    TextVectors vectors{.size = m_size};
    for (auto row = rows.begin(); row != rows.end();) {
        const auto side = sideOfRowToEmbed(*row);
        Strings texts;
        for (; row != rows.end() && sideOfRowToEmbed(*row) == side; ++row) texts.push_back(row->text);
        auto part = embedder.vectorsOf(texts, formWith(promptOf(side == TextSide::Unknown ? statedSide() : side)));
        if (part.size != m_size) part = cutVectors(part, m_size, normalizesAfterCutting());
        vectors.values.insert(vectors.values.end(), part.values.begin(), part.values.end());
    }
    return vectors;
}

TextVectors EmbeddingPredictor::searchVectorsOf(const TextEmbedder& embedder, std::span<const std::string> texts,
                                                TextSide side) const {
    if (texts.empty()) return {.size = m_size};
    return cutVectors(embedder.vectorsOf(texts, formWith(promptOf(side))), m_size, comparesByCosine());
}

std::vector<double> EmbeddingPredictor::similaritiesOfPairs(const TextEmbedder& embedder, const Examples& rows) const {
    Strings firsts;
    Strings seconds;
    for (const auto& row : rows) {
        firsts.push_back(row.text);
        seconds.push_back(row.pair.value_or(""));
    }
    const bool isStated = statedSide() != TextSide::Unknown;
    const auto first = searchVectorsOf(embedder, firsts, isStated ? statedSide() : TextSide::Anchor);
    const auto second = searchVectorsOf(embedder, seconds, isStated ? statedSide() : TextSide::Positive);
    std::vector<double> similarities(rows.size());
    for (std::int64_t row = 0; row < std::ssize(rows); ++row)
        similarities[row] = dotProductOf(first.of(row), second.of(row));
    return similarities;
}

std::shared_ptr<const Predictions> EmbeddingPredictor::predict(Learner& learner, const Examples& rows,
                                                               const Watcher& watcher) const {
    const TextEmbedder embedder{.learner = learner, .watcher = watcher};
    if (readsPairs() || std::ranges::any_of(rows, [](const Example& row) { return row.pair.has_value(); }))
        return std::make_shared<SimilarityPredictions>(similaritiesOfPairs(embedder, rows));
    return std::make_shared<VectorPredictions>(vectorsOf(embedder, rows));
}

std::shared_ptr<const TaskExport> EmbeddingPredictor::exportDetails() const {
    return makeEmbeddingExport(m_head, m_model.tokenizer,
                               {.queryPrompt = promptOf(TextSide::Anchor),
                                .documentPrompt = promptOf(TextSide::Positive),
                                .maxLength = m_config.data.maxLength,
                                .size = m_size,
                                .normalizesAgain = normalizesAfterCutting()});
}

void EmbeddingPredictor::markRole(Example& row, bool isQuery) const {
    row.annotation = Annotation::of(isQuery ? TextSide::Anchor : TextSide::Positive);
}

Strings EmbeddingPredictor::corpusTexts(Strings& warnings, const Watcher& watcher) const {
    const auto& file = m_config.data.corpus;
    if (file.empty()) return {};
    if (!std::filesystem::exists(file))
        throw InputError({.file = file,
                          .key = "data.corpus",
                          .cause = "The texts to search among, in data.corpus, are not here",
                          .remedy = "Give their place with --set data.corpus=PATH, or no PATH to search without them"});
    watcher.report({"Reading the corpus"});
    return loadCorpusTexts(file, m_config.data, warnings);
}

std::shared_ptr<const ScoreReport> EmbeddingPredictor::evaluate(Learner& learner, std::shared_ptr<const Examples> rows,
                                                                const Watcher& watcher) const {
    const TextEmbedder embedder{.learner = learner, .watcher = watcher, .activity = "Scoring"};
    const SearchSettings search{.sizes = measuredSizes(m_config.embedding, m_size),
                                .scale = m_config.embedding.scale,
                                .nearest = 1,
                                .byCosine = comparesByCosine()};
    const TextForms forms{.query = formWith(promptOf(TextSide::Anchor)),
                          .document = formWith(promptOf(TextSide::Positive))};
    std::vector<Results> bySize;
    bySize.reserve(search.sizes.size());
    if (areScoredPairs(*rows)) {
        const EncodedPairs pairs(*rows, forms.query, watcher);
        auto similarities = similaritiesOf(pairs, embedder, search);
        for (const auto& each : similarities) bySize.push_back(scoredPairMetrics(each, pairs.scores, search.scale));
        return std::make_shared<SimilarityReport>(std::move(rows), std::move(similarities.front()),
                                                  metricsOverSizes(bySize, search.sizes, scoredPairsHeadline));
    }
    Strings warnings;
    EncodedRetrieval retrieval(retrievalSetOf(*rows, corpusTexts(warnings, watcher)), forms, watcher);
    auto results = retrieve(retrieval, embedder, search);
    for (const auto& each : results) bySize.push_back(retrievalMetrics(each));
    return std::make_shared<RetrievalReport>(*rows, std::move(retrieval.set), std::move(results.front()),
                                             metricsOverSizes(bySize, search.sizes, retrievalHeadline),
                                             std::move(warnings));
}

std::unique_ptr<TaskPredictor> makeEmbeddingPredictor(const PredictorSetup& setup) {
    return std::make_unique<EmbeddingPredictor>(setup);
}

}
