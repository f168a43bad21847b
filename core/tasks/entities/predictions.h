#pragma once

#include "core/tasks/entities/report.h"
#include "core/tasks/task_predictor.h"

namespace trainyard {

class EntityPredictions final : public Predictions {
public:
    explicit EntityPredictions(std::vector<TaggedRow> rows) : m_rows(std::move(rows)) {}

    // They have no true entities.
    const std::vector<TaggedRow>& rows() const { return m_rows; }

    void addKeys(std::size_t row, Json& object) const override;
    Strings columns() const override { return {"entities"}; }
    Strings cells(std::size_t row) const override;
    std::string summary(std::size_t row) const override;

private:
    std::vector<TaggedRow> m_rows;
};

class EntityScoreReport final : public ScoreReport {
public:
    explicit EntityScoreReport(EntityReport report) : m_report(std::move(report)) {}

    const EntityReport& report() const { return m_report; }

    Results metrics() const override { return m_report.metrics(); }
    Json json() const override;
    std::string text() const override;

private:
    EntityReport m_report;
};

}
