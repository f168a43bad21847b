#pragma once

#include "core/tasks/embedding/head.h"
#include "core/tasks/embedding/reading.h"
#include "core/tasks/embedding/retrieval.h"
#include "core/tasks/task_predictor.h"

namespace trainyard {

// Gives a text its vector, and a pair of texts their similarity.
class EmbeddingPredictor final : public TaskPredictor {
public:
    explicit EmbeddingPredictor(const PredictorSetup& setup);

    const Head& head() const override { return m_head; }
    std::optional<std::size_t> textsToPredict() const override { return readsPairs() ? 2 : 1; }
    bool worksUntuned() const override { return true; }
    Strings modelWarnings() const override { return m_head.warnings(); }
    Strings typedTextWarnings() const override { return roleWarnings(TextSide::Unknown); }

    Examples readAnswered(const std::filesystem::path& file, const DataConfig& settings,
                          Strings& warnings) const override;
    // Each row remembers whether its column holds queries or documents, which `predict` needs for the prompt.
    void readTexts(const std::filesystem::path& file, const DataConfig& settings, Strings& warnings,
                   const RowSink& take) const override;

    std::shared_ptr<const Predictions> predict(Learner& learner, const Examples& rows,
                                               const Watcher& watcher) const override;
    std::shared_ptr<const ScoreReport> evaluate(Learner& learner, std::shared_ptr<const Examples> rows,
                                                const Watcher& watcher) const override;
    std::shared_ptr<const TaskExport> exportDetails() const override;
    void markRole(Example& row, bool isQuery) const override;

    // Vectors whose dot products are the model's similarities. Queries are the side Anchor.
    TextVectors searchVectorsOf(const TextEmbedder& embedder, std::span<const std::string> texts, TextSide side) const;
    // The texts of data.corpus, if there is one.
    Strings corpusTexts(Strings& warnings, const Watcher& watcher) const;

private:
    bool readsPairs() const;
    // sentence-transformers leaves a vector as it is after its own truncate_dim.
    bool normalizesAfterCutting() const { return m_config.embedding.size > 0 && m_head.modules().embedder.normalized; }
    bool comparesByCosine() const { return m_head.modules().similarity != "dot"; }
    // The side that embedding.role names, if it names one.
    TextSide statedSide() const;
    // The prompt for the texts of that side.
    std::string promptOf(TextSide side) const;
    Strings roleWarnings(TextSide side) const;
    TextForm formWith(const std::string& prompt) const;
    TextVectors vectorsOf(const TextEmbedder& embedder, const Examples& rows) const;
    std::vector<double> similaritiesOfPairs(const TextEmbedder& embedder, const Examples& rows) const;

    const Config& m_config;
    const ModelSource& m_model;
    EmbeddingHead m_head;
    std::int64_t m_size;  // of the vectors that it gives
};

std::unique_ptr<TaskPredictor> makeEmbeddingPredictor(const PredictorSetup& setup);

}
