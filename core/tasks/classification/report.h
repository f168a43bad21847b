#pragma once

#include "core/tasks/classification/analysis.h"
#include "core/tasks/task_predictor.h"

namespace trainyard {

class ClassificationReport final : public ScoreReport {
public:
    explicit ClassificationReport(Analysis analysis) : m_analysis(std::move(analysis)) {}

    const Analysis& analysis() const { return m_analysis; }

    Results metrics() const override { return m_analysis.report.metrics; }
    Json json() const override;
    std::string text() const override;
    RowScores rowScores() const override;

private:
    Analysis m_analysis;
};

}
