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
    // Beside the next step: reviewing the labels, and for a run on corrected data, comparing it with the one before.
    void offerDataSteps(bool mayReview, bool usedCorrections);

signals:
    void stepWanted(const trainyard::NextStep& step);
    void reviewWanted();
    void comparisonWanted();

private:
    NextStep m_step;
    QLabel* m_headline;
    QLabel* m_details;
    QPushButton* m_button;
    QPushButton* m_review;
    QPushButton* m_compare;
};

}
