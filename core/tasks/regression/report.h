#pragma once

#include "core/tasks/task_predictor.h"

namespace trainyard {

class RegressionReport final : public ScoreReport {
public:
    RegressionReport(std::shared_ptr<const Examples> rows, std::vector<double> predicted, Results metrics);

    // These three go row by row.
    const Examples& rows() const { return *m_rows; }
    const std::vector<double>& predicted() const { return m_predicted; }
    const std::vector<double>& truth() const { return m_truth; }
    // Above 0 where the prediction is too high.
    double errorOf(std::size_t row) const { return m_predicted[row] - m_truth[row]; }
    // Every row, the largest error first.
    const std::vector<std::size_t>& worstFirst() const { return m_worstFirst; }

    Results metrics() const override { return m_metrics; }
    Json json() const override;
    std::string text() const override;
    RowScores rowScores() const override;

private:
    std::shared_ptr<const Examples> m_rows;
    std::vector<double> m_predicted;
    std::vector<double> m_truth;
    Results m_metrics;
    std::vector<std::size_t> m_worstFirst;
};

}
