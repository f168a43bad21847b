#pragma once

#include "core/curves/history.h"

#include <QWidget>

class QComboBox;

namespace trainyard::ui {

class WritingTable;

// What a run wrote for the same few sources at each evaluation. It follows the latest until another is picked.
class SamplesPanel : public QWidget {
    Q_OBJECT

public:
    SamplesPanel();

    // Call it again when the history has grown.
    void present(const std::shared_ptr<const History>& history);
    QWidget* controls() const;

private:
    void showChosen();

    std::shared_ptr<const History> m_history;
    QComboBox* m_evaluation;
    WritingTable* m_table;
};

}
