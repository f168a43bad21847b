#pragma once

#include "ui/common/writing_table.h"
#include "ui/pages/model/confusion_matrix.h"

#include <QTabWidget>

class QCheckBox;

namespace trainyard::ui {

// The confusion matrix with the rows behind it, each label's scores, and the most confident mistakes.
class AnalysisTabs : public QTabWidget {
    Q_OBJECT

public:
    AnalysisTabs();

    // A model that writes has a tab of its outputs in their place.
    void setWrites(bool writes);
    void present(SharedAnalysis analysis);
    void present(std::vector<Writing> writings) { m_outputs->present(std::move(writings)); }
    // Empties the tables, and says why in them.
    void showNothing(const QString& reason);

private:
    void showPairs();
    void showLabels();
    void showRows(TableOf<std::int64_t>& table, std::vector<std::int64_t> rows, bool withLabels);
    void showCell(Mistakes::Cell cell);
    void showPair();

    SharedAnalysis m_analysis;
    ConfusionMatrix* m_matrix;
    QCheckBox* m_whole;
    TableOf<Mistakes::Pair>* m_pairs;
    QLabel* m_rowsTitle;
    TableOf<std::int64_t>* m_cellRows;
    TableOf<int>* m_labels;
    TableOf<std::int64_t>* m_mistakes;
    WritingTable* m_outputs;
};

}
