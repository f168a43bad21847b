#pragma once

#include <QWidget>

class QLabel;
class QProgressBar;

namespace trainyard::ui {

class TrainController;

// Under every page while this window trains: how far it is, with Pause, Save Now and Stop.
class TrainingBar : public QWidget {
    Q_OBJECT

public:
    explicit TrainingBar(TrainController& trainer);

    QList<QAction*> trainingActions() const { return {m_pause, m_saveNow, m_stop}; }

private:
    void refresh();

    TrainController& m_trainer;
    QLabel* m_headline;
    QLabel* m_detail;
    QProgressBar* m_bar;
    QAction* m_pause;
    QAction* m_saveNow;
    QAction* m_stop;
};

}
