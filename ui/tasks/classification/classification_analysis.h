#pragma once

#include "ui/common/data_table.h"
#include "ui/services/background.h"
#include "ui/tasks/classification/confusion_matrix.h"
#include "ui/tasks/task_view.h"

class QCheckBox;
class QSlider;

namespace trainyard::ui {

// The confusion matrix with the rows behind it, each label's scores, and the most confident mistakes. Its slider is
// the threshold if the model has one, and otherwise the least confidence at which an answer counts.
class ClassificationAnalysis final : public AnalysisView {
    Q_OBJECT

public:
    ClassificationAnalysis();

    QList<Tab> tabs() const override;
    QWidget* controls() const override { return m_controls; }
    void setModel(const LoadedModel& model) override;
    void present(std::shared_ptr<const ScoreReport> report) override;
    void showNothing(const QString& reason) override;
    QStringList figures() const override;
    std::optional<double> threshold() const override;
    std::optional<double> leastConfidence() const override;

private:
    double sliderPosition() const;
    bool usesOwnThresholds() const;
    void showSlider();
    void moveSlider();
    void rescore();
    void showAnalysis(SharedAnalysis analysis);
    void showPairs();
    void showLabels();
    void showRows(TableOf<std::int64_t>& table, std::vector<std::int64_t> rows, bool withLabels);
    void showCell(Mistakes::Cell cell);
    void showPair();

    SharedAnalysis m_analysis;
    std::optional<double> m_threshold;
    std::optional<double> m_ownLeastConfidence;
    std::vector<double> m_ownThresholds;  // each label's, if the model has them
    QWidget* m_controls;
    QLabel* m_sliderTitle;
    QSlider* m_slider;
    QLabel* m_sliderValue;
    QCheckBox* m_byLabel;
    QWidget* m_confusion = nullptr;
    ConfusionMatrix* m_matrix;
    QCheckBox* m_whole;
    TableOf<Mistakes::Pair>* m_pairs;
    QLabel* m_rowsTitle;
    TableOf<std::int64_t>* m_cellRows;
    TableOf<int>* m_labels;
    TableOf<std::int64_t>* m_mistakes;
    Background m_rescoring;
};

}
