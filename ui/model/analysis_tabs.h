#pragma once

#include "ui/common/data_table.h"
#include "ui/model/confusion_matrix.h"

#include <QTabWidget>

class QCheckBox;

namespace trainyard::ui {

// The confusion matrix with the rows behind it, each label's scores, and the most confident mistakes.
class AnalysisTabs : public QTabWidget {
    Q_OBJECT

public:
    AnalysisTabs();

    void present(SharedAnalysis analysis);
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
};

}
