#pragma once

#include "ui/runs/run_table.h"

class QComboBox;

namespace trainyard::ui {

class ScorePlot;

// One sweep's runs by rank, and their scores against a setting.
class SweepPanel : public QWidget {
    Q_OBJECT

public:
    explicit SweepPanel(Desk& desk);

    void refresh();

private:
    void showSweep();
    void exportPlot();

    Desk& m_desk;
    QComboBox* m_sweep;
    QComboBox* m_setting;
    RunTable* m_table;
    ScorePlot* m_plot;
    QAction* m_compare;
    QAction* m_export;
};

}
