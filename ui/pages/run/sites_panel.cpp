#include "ui/pages/run/sites_panel.h"

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/plots/curve_plot.h"

#include <QComboBox>
#include <QSplitter>
#include <QVBoxLayout>

namespace trainyard::ui {
namespace {

QString stateText(const std::string& state) {
    const std::map<std::string, QString> texts{{"joined", SitesPanel::tr("Joined")},
                                               {"uploaded", SitesPanel::tr("Uploaded")},
                                               {"refused", SitesPanel::tr("Upload refused")},
                                               {"late", SitesPanel::tr("Too late")},
                                               {"missing", SitesPanel::tr("Missing")},
                                               {"reported", SitesPanel::tr("Scored the average")},
                                               {"left", SitesPanel::tr("Left")}};
    return texts.contains(state) ? texts.at(state) : toQt(state);
}

}

SitesPanel::SitesPanel()
    : m_metric(new QComboBox), m_table(new TableOf<Row>("sites", tr("Sites"))), m_plot(new CurvePlot) {
    m_metric->setObjectName("siteMetric");
    m_metric->setAccessibleName(tr("The sites' metric"));
    m_metric->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_metric->addItem("loss");
    m_table->setEmptyState(tr("The sites appear here as they take part."));
    m_table->setSelectionMode(QAbstractItemView::NoSelection);
    m_plot->setObjectName("siteCurves");
    m_plot->setEmptyText(tr("Each site's curve appears with its first upload."));
    m_plot->setReadsLatest(false);
    m_plot->setStepName(tr("round"));
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(makeSplitter("sitesSplit", Qt::Horizontal, m_table, m_plot, 50));
    connect(m_metric, &QComboBox::activated, this, &SitesPanel::refresh);
    connect(m_plot, &CurvePlot::readingWanted, m_plot, &CurvePlot::setReadingAt);
}

QWidget* SitesPanel::controls() const { return m_metric; }

void SitesPanel::present(const std::shared_ptr<const History>& history) {
    if (std::exchange(m_history, history) != history)
        while (m_metric->count() > 1) m_metric->removeItem(1);
    refresh();
}

void SitesPanel::refresh() {
    const History none;
    const auto& history = m_history ? *m_history : none;
    Chart chart{.metric = m_metric->currentText().toStdString()};
    std::vector<Row> rows;
    double rounds = 1;
    for (const auto& [name, site] : history.sites()) {
        auto& row = rows.emplace_back(Row{site.latest, site.examples, std::nullopt, static_cast<int>(rows.size())});
        rounds = std::max(rounds, static_cast<double>(site.latest.round));
        for (const auto& [metric, series] : site.series) {
            if (m_metric->findText(toQt(metric)) < 0) m_metric->addItem(toQt(metric));
            if (metric != chart.metric) continue;
            row.value = series->values[series->values.size() - 1];
            chart.traces.push_back({name, row.colour, Trace::Kind::Validation, series});
        }
    }
    const auto nameCell = [](const Row& row) {
        auto cell = textCell(row.latest.site);
        cell.colour = row.colour;
        return cell;
    };
    m_table->setRows(std::move(rows),
                     {{tr("Site"), nameCell},
                      {tr("Latest"), [](const Row& row) { return textCell(stateText(row.latest.state)); }},
                      {tr("Round"), [](const Row& row) { return countCell(row.latest.round); }},
                      {tr("Examples"), [](const Row& row) { return countCell(row.examples); }},
                      {toQt(chart.metric), [](const Row& row) { return numberCell(row.value); }}},
                     [](const Row& row) { return toQt(row.latest.site); });
    m_plot->present(chart, {.to = rounds * 1.02});
}

}
