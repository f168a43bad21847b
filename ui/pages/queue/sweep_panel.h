#pragma once

#include "ui/pages/shared/run_table.h"

class QComboBox;

namespace trainyard::ui {

class RepeatsTable;
class ScorePlot;
class WorkspaceWatcher;

// One sweep's runs by rank, the means of its seeds or folds, and its scores against a setting.
class SweepPanel : public QWidget {
    Q_OBJECT

public:
    SweepPanel(const WorkspaceWatcher& workspace, const RunTable::Services& services);

    void refresh();

private:
    void showSweep();
    void exportPlot();

    const WorkspaceWatcher& m_workspace;
    Exporter& m_exporter;
    Navigator& m_navigator;
    QComboBox* m_sweep;
    QComboBox* m_setting;
    RunTable* m_table;
    RepeatsTable* m_repeats;
    ScorePlot* m_plot;
    QAction* m_compare;
    QAction* m_export;
};

}
