#pragma once

#include "core/tasks/classification/evaluation.h"
#include "core/tasks/task_predictor.h"

namespace trainyard {

struct LabelPrediction {
    std::vector<int> labels;  // those predicted, the most probable first
    std::vector<double> probabilities;
};

class LabelPredictions final : public Predictions {
public:
    explicit LabelPredictions(const Evaluation& evaluation);
    LabelPredictions(LabelSet labels, std::vector<LabelPrediction> rows)
        : m_labels(std::move(labels)), m_rows(std::move(rows)) {}

    const LabelSet& labels() const { return m_labels; }
    const std::vector<LabelPrediction>& rows() const { return m_rows; }

    void addKeys(std::size_t row, Json& object) const override;
    Strings columns() const override;
    bool isNumberColumn(std::size_t column) const override { return column > 0; }
    Strings cells(std::size_t row) const override;
    std::string summary(std::size_t row) const override;
    std::size_t probabilityColumns() const override { return m_labels.names.size(); }
    bool hasConfidence() const override { return true; }
    double confidence(std::size_t row) const override;

private:
    Strings predictedNames(std::size_t row) const;

    LabelSet m_labels;
    std::vector<LabelPrediction> m_rows;
};

}
