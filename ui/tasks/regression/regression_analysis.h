#pragma once

#include "ui/common/data_table.h"
#include "ui/tasks/task_view.h"

namespace trainyard {
class RegressionReport;
}

namespace trainyard::ui {

class ScatterPlot;

// Predicted against true, beside the rows with the largest errors. A selection in either shows in the other.
class RegressionAnalysis final : public AnalysisView {
    Q_OBJECT

public:
    RegressionAnalysis();

    QList<Tab> tabs() const override { return {{.title = tr("Err&ors"), .page = m_page}}; }
    void present(std::shared_ptr<const ScoreReport> report) override;
    void showNothing(const QString& reason) override;
    QStringList figures() const override;

private:
    void listAll();
    void listRegion(const std::vector<std::size_t>& rows);
    void list(std::vector<std::size_t> rows);
    void selectRow(std::size_t row);

    std::shared_ptr<const RegressionReport> m_report;
    std::vector<std::size_t> m_listed;
    ScatterPlot* m_plot;
    QLabel* m_title;
    TableOf<std::size_t>* m_table;
    QAction* m_listAll;
    QWidget* m_page = nullptr;
};

}
