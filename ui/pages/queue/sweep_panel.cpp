#include "ui/pages/queue/sweep_panel.h"

#include "core/store/comparison.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/pages/shared/repeats_table.h"
#include "ui/plots/figure.h"
#include "ui/plots/score_plot.h"
#include "ui/services/exporter.h"
#include "ui/services/navigator.h"
#include "ui/services/workspace_watcher.h"

#include <QComboBox>
#include <QSplitter>
#include <QToolButton>

namespace trainyard::ui {
namespace {

// Keeps the current choice, unless the first of `choices` is new.
void offer(QComboBox& box, const QStringList& choices) {
    QStringList before;
    for (int i = 0; i < box.count(); ++i) before << box.itemText(i);
    box.setEnabled(!choices.isEmpty());
    if (before == choices) return;
    const auto chosen = before.contains(choices.value(0)) ? box.currentText() : QString();
    box.clear();
    box.addItems(choices);
    box.setCurrentIndex(std::max(0, box.findText(chosen)));
}

}

SweepPanel::SweepPanel(const WorkspaceWatcher& workspace, const RunTable::Services& services)
    : m_workspace(workspace), m_exporter(services.exporter), m_navigator(services.navigator), m_sweep(new QComboBox),
      m_setting(new QComboBox), m_table(new RunTable("sweep", services)), m_repeats(new RepeatsTable("sweepRepeats")),
      m_plot(new ScorePlot),
      m_compare(makeAction(this, {"compare", tr("Compare Curves"), tr("Overlay the curves of all this sweep's runs")},
                           [this] { emit m_navigator.comparisonWanted(m_table->source().keys()); })),
      m_export(makeAction(this, {"exportScores", tr("Export Plot…")}, [this] { exportPlot(); })) {
    m_sweep->setAccessibleName(tr("Sweep"));
    m_sweep->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_sweep->setMinimumContentsLength(28);
    m_setting->setAccessibleName(tr("Setting to plot against"));
    m_table->setEmptyState(
        tr("No sweep or cross-validation has begun here yet. Its runs will be ranked in this table."));
    setFocusProxy(m_table);
    m_plot->setObjectName("scorePlot");
    m_plot->setEmptyText(tr("Scores appear here against the setting that was varied."));

    auto* header = rowOf({makeLabel(tr("Sweep"), Tone::PageTitle), m_sweep, buttonFor(m_compare)});
    for (auto* button : m_table->makeButtons()) header->addWidget(button);
    auto* plot = stacked(rowOf({makeLabel(tr("Score against")), m_setting, buttonFor(m_export)}, m_setting), m_plot);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(header);
    auto* tables = makeSplitter("repeatsSplit", Qt::Vertical, m_repeats, m_table, 30);
    layout->addWidget(makeSplitter("sweepSplit", Qt::Horizontal, tables, plot, 58), 1);
    m_repeats->hide();
    connect(m_repeats, &RepeatsTable::presented, m_repeats, &QWidget::setVisible);
    connect(m_repeats, &RepeatsTable::runsWanted, &m_navigator, &Navigator::comparisonWanted);
    for (auto* box : {m_sweep, m_setting}) connect(box, &QComboBox::activated, this, &SweepPanel::showSweep);
}

void SweepPanel::refresh() {
    QStringList sweeps;
    if (const auto listing = m_workspace.listing())
        for (const auto& run : listing->runs)
            if (!run.notes.sweep.empty()) sweeps << toQt(run.notes.sweep);
    sweeps.removeDuplicates();
    offer(*m_sweep, sweeps);
    showSweep();
}

void SweepPanel::showSweep() {
    const auto listing = m_workspace.listing();
    const auto runs = std::make_shared<Runs>(
        listing && m_sweep->count() > 0 ? runsOfSweep(listing->runs, m_sweep->currentText().toStdString()) : Runs());
    const auto settings = variedSettings(*runs);
    offer(*m_setting, toQt(settings));
    m_table->present(runs, settings, listing ? listing->names : RunTable::Names(), RunTable::Order::Rank);
    m_repeats->present(runs);
    m_plot->present(settings.empty() ? ScoreChart() : scoreChartOf(*runs, m_setting->currentText().toStdString()));
    m_compare->setEnabled(!runs->empty());
    m_export->setEnabled(!m_plot->chart().points.empty());
}

void SweepPanel::exportPlot() {
    const auto file = m_exporter.askWhereToWrite(this, tr("Export the Plot"), "sweep.png",
                                                 {tr("PNG picture (*.png)"), tr("PDF document (*.pdf)")});
    if (!file.empty())
        m_exporter.writeBytes(file, [&] { return scoresFigure({m_plot->chart()}, figureFormatOf(file)); });
}

}
