#pragma once

#include "core/store/verdict.h"

#include <QFrame>

class QLabel;
class QPushButton;

namespace trainyard::ui {

// A finished run's verdict, with its next step as a button. It is hidden for any other run.
class VerdictPanel : public QFrame {
    Q_OBJECT

public:
    VerdictPanel();

    // A step that trains can be taken only if `mayTrain`, and one that opens the model only if `hasModel`.
    void present(const std::optional<Verdict>& verdict, bool mayTrain, bool hasModel);

signals:
    void stepWanted(const trainyard::NextStep& step);

private:
    NextStep m_step;
    QLabel* m_headline;
    QLabel* m_details;
    QPushButton* m_button;
};

}
