#include "ui/tasks/regression/regression_analysis.h"

#include "core/tasks/regression/report.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/plots/scatter_plot.h"

#include <QHeaderView>
#include <QSplitter>
#include <QToolButton>

#include <algorithm>
#include <cmath>

namespace trainyard::ui {
namespace {

// Enough to show about four digits of the spread of the values, be they ratings or prices.
int decimalsFor(const std::vector<double>& values) {
    if (values.empty()) return 3;
    const auto [lowest, highest] = std::ranges::minmax(values);
    if (highest <= lowest) return 3;
    return static_cast<int>(std::clamp(3 - std::floor(std::log10(highest - lowest)), 0.0, 12.0));
}

}

RegressionAnalysis::RegressionAnalysis()
    : m_plot(new ScatterPlot(tr("true"), tr("predicted"))), m_title(shrinkable(makeLabel({}, Tone::Heading))),
      m_table(new TableOf<std::size_t>("worstRows", tr("Rows, the largest error first"))),
      m_listAll(makeAction(m_table,
                           {.name = "listAllRows", .text = tr("All Rows"), .tip = tr("Clear the plot's region")},
                           [this] { listAll(); })) {
    m_plot->setObjectName("predictedPlot");
    m_plot->setTitle(tr("predicted against true"));
    m_title->setObjectName("worstRowsTitle");
    m_table->setProseColumns(1);
    m_table->verticalHeader()->setDefaultSectionSize(m_table->fontMetrics().lineSpacing() * 7 / 2);
    m_page = makeSplitter("regressionSplit", Qt::Horizontal, m_plot,
                          stacked(rowOf({m_title, buttonFor(m_listAll)}, m_title), m_table), 42);
    m_page->setContentsMargins(0, m_page->fontMetrics().height() / 2, 0, 0);
    connect(m_plot, &ScatterPlot::pointPicked, this, &RegressionAnalysis::selectRow);
    connect(m_plot, &ScatterPlot::regionPicked, this, &RegressionAnalysis::listRegion);
    connect(m_plot, &ScatterPlot::regionCleared, this, &RegressionAnalysis::listAll);
    connect(m_table, &DataTable::picked, this, [this] { m_plot->setSelected(m_table->selected()); });
}

void RegressionAnalysis::showNothing(const QString& reason) {
    m_report.reset();
    m_listed.clear();
    m_title->setText(tr("Rows"));
    m_listAll->setEnabled(false);
    m_table->setEmptyState({});
    m_table->setContents({});
    m_plot->setEmptyText(reason);
    m_plot->present({});
}

void RegressionAnalysis::present(std::shared_ptr<const ScoreReport> report) {
    const auto* scores = &dynamic_cast<const RegressionReport&>(*report);
    m_report = {std::move(report), scores};
    QList<QPointF> points;
    for (std::size_t row = 0; row < scores->truth().size(); ++row)
        points.emplace_back(scores->truth()[row], scores->predicted()[row]);
    m_plot->setEmptyText(tr("The model predicts no finite number."));
    m_plot->present(std::move(points));
    m_table->setEmptyState(tr("No row lies in this region."));
    listAll();
}

QStringList RegressionAnalysis::figures() const {
    if (!m_report) return {};
    return QStringList{tr("%L1 rows").arg(m_report->rows().size())} +
           figuresOf(m_report->metrics(), {"spearman", "pearson", "mae", "rmse"});
}

void RegressionAnalysis::listAll() {
    if (!m_report) return;
    m_plot->clearRegion();
    m_listAll->setEnabled(false);
    m_title->setText(tr("The largest errors first"));
    list(m_report->worstFirst());
}

void RegressionAnalysis::listRegion(const std::vector<std::size_t>& rows) {
    m_listAll->setEnabled(true);
    m_title->setText(tr("Rows in the region: %L1").arg(rows.size()));
    auto worstFirst = m_report->worstFirst();
    std::erase_if(worstFirst, [&](std::size_t row) { return !std::ranges::binary_search(rows, row); });
    list(std::move(worstFirst));
}

void RegressionAnalysis::list(std::vector<std::size_t> rows) {
    m_listed = rows;
    const auto report = m_report;
    const int decimals = decimalsFor(report->truth());
    const auto text = [report](std::size_t row) {
        const auto& example = report->rows()[row];
        return textCell(example.pair ? example.text + "  |  " + *example.pair : example.text);
    };
    m_table->setRows(
        std::move(rows),
        {{tr("Text"), text},
         {tr("True"), [report, decimals](std::size_t row) { return numberCell(report->truth()[row], decimals); }},
         {tr("Predicted"),
          [report, decimals](std::size_t row) { return numberCell(report->predicted()[row], decimals); }},
         {tr("Error"), [report, decimals](std::size_t row) { return numberCell(report->errorOf(row), decimals); }},
         {tr("Line"), [report](std::size_t row) { return countCell(report->rows()[row].line); }}},
        [](std::size_t row) { return QString::number(row); });
    m_table->scrollToTop();
    m_table->scrollTo(m_table->currentIndex());
}

void RegressionAnalysis::selectRow(std::size_t row) {
    if (std::ranges::count(m_listed, row) == 0) listAll();
    m_table->selectKeys({QString::number(row)});
}

}
