#pragma once

#include "ui/common/data_table.h"
#include "ui/pages/data/label_queue.h"

namespace trainyard::ui {

class LabelChooser;
class RowCard;

// A queue's current row beside the labels to choose from, above the latest answers.
class LabelView : public QWidget {
    Q_OBJECT

public:
    // `actions` get buttons beside the count of rows.
    LabelView(LabelQueue& queue, const QList<QAction*>& actions);

signals:
    void chosen(const trainyard::Strings& labels);
    void undoWanted();

private:
    void refresh();
    void showStatus();
    void showAnswers();

    LabelQueue& m_queue;
    QLabel* m_status;
    RowCard* m_card;
    LabelChooser* m_chooser;
    TableOf<LabelQueue::Answer>* m_answers;
    QAction* m_accept;
    QAction* m_skip;
    QAction* m_back;
};

}
