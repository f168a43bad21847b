#pragma once

#include "core/tasks/entities/report.h"
#include "core/tasks/task_predictor.h"

namespace trainyard {

class EntityPredictions final : public Predictions {
public:
    // `confidences` has one for each row, if they are known.
    explicit EntityPredictions(std::vector<TaggedRow> rows, std::optional<std::vector<double>> confidences = {})
        : m_rows(std::move(rows)), m_confidences(std::move(confidences)) {}

    // They have no true entities.
    const std::vector<TaggedRow>& rows() const { return m_rows; }

    void addKeys(std::size_t row, Json& object) const override;
    Strings columns() const override { return {"entities"}; }
    Strings cells(std::size_t row) const override;
    std::string summary(std::size_t row) const override;
    bool hasConfidence() const override { return m_confidences.has_value(); }
    double confidence(std::size_t row) const override { return m_confidences ? (*m_confidences)[row] : NAN; }

private:
    std::vector<TaggedRow> m_rows;
    std::optional<std::vector<double>> m_confidences;
};

class EntityScoreReport final : public ScoreReport {
public:
    explicit EntityScoreReport(EntityReport report) : m_report(std::move(report)) {}

    const EntityReport& report() const { return m_report; }

    Results metrics() const override { return m_report.metrics(); }
    Json json() const override;
    std::string text() const override;
    RowScores rowScores() const override;

private:
    EntityReport m_report;
};

}
