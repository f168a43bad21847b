#include "ui/pages/shared/dashboard.h"

#include "core/store/tensorboard.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/plots/figure.h"
#include "ui/plots/legend.h"
#include "ui/services/exporter.h"

#include <QCheckBox>
#include <QComboBox>
#include <QGridLayout>
#include <QMenu>
#include <QScrollArea>
#include <QSlider>
#include <QToolButton>

namespace trainyard::ui {
namespace {

constexpr int notchesPerDecade = 20;  // the slider sets how many steps are averaged, from 1 to 1,000

double smoothingAt(int notch) { return 1 - std::pow(10, -static_cast<double>(notch) / notchesPerDecade); }

int notchOf(double smoothing) { return qRound(-std::log10(1 - smoothing) * notchesPerDecade); }

std::vector<std::filesystem::path> foldersOf(const std::vector<PlottedRun>& runs) {
    std::vector<std::filesystem::path> folders;
    folders.reserve(runs.size());
    for (const auto& run : runs) folders.push_back(run.summary.folder);
    return folders;
}

}

Dashboard::Dashboard(const char* name, Exporter& exporter)
    : m_exporter(exporter), m_controls(new QWidget), m_axis(new QComboBox),
      m_smoothingSlider(new QSlider(Qt::Horizontal)), m_logarithmic(new QCheckBox(tr("Log scale"))),
      m_groupSeeds(new QCheckBox(tr("Group seeds"))), m_legend(new Legend), m_area(new QScrollArea),
      m_grid(new QGridLayout), m_empty(wrapping(makeLabel({}, Tone::Muted))) {
    setObjectName(name);
    m_grid->setContentsMargins({});
    m_area->setWidget(new QWidget);
    m_area->widget()->setLayout(m_grid);
    m_area->setWidgetResizable(true);
    m_area->setFrameShape(QFrame::NoFrame);
    m_area->setFocusPolicy(Qt::NoFocus);
    m_area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_empty->setAlignment(Qt::AlignCenter);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    m_controls->setLayout(makeControls());
    m_controls->layout()->setContentsMargins({});
    layout->addWidget(m_controls);
    layout->addWidget(m_legend);
    layout->addWidget(m_area, 1);
    layout->addWidget(m_empty, 1);
    refresh();
}

QLayout* Dashboard::makeControls() {
    auto* metrics = menuButton(tr("Metrics"), {});
    metrics->setObjectName("metricsButton");
    connect(metrics->menu(), &QMenu::aboutToShow, this, [this, metrics] { listMetrics(*metrics->menu()); });
    m_axis->addItems({tr("By step"), tr("By epoch"), tr("By time")});
    m_axis->setObjectName("axis");
    m_axis->setAccessibleName(tr("Horizontal axis"));
    connect(m_axis, &QComboBox::currentIndexChanged, this, &Dashboard::showWhole);
    m_smoothingSlider->setRange(0, 3 * notchesPerDecade);
    m_smoothingSlider->setFixedWidth(fontMetrics().height() * 7);
    m_smoothingSlider->setAccessibleName(tr("Smoothing"));
    connect(m_smoothingSlider, &QSlider::valueChanged, this, [this](int notch) {
        m_smoothing = smoothingAt(notch);
        refreshViews();
    });
    connect(m_logarithmic, &QCheckBox::toggled, this, &Dashboard::refreshViews);
    m_groupSeeds->setObjectName("groupSeeds");
    m_groupSeeds->setToolTip(
        tr("Draw runs that differ only in their seed or fold as a mean, with a band of one standard deviation"));
    connect(m_groupSeeds, &QCheckBox::toggled, this, &Dashboard::refresh);
    m_showWhole = makeAction(
        this, {"showWhole", tr("Reset Zoom"), tr("Scroll on a plot to zoom, and drag to pan"), Qt::CTRL | Qt::Key_0},
        [this] { showWhole(); });
    m_export =
        makeAction(this,
                   {"exportCurves", tr("Export Curves…"), tr("Write these plots as PNG or PDF, or every value as CSV"),
                    Qt::CTRL | Qt::SHIFT | Qt::Key_E},
                   [this] { exportCurves(); });
    auto* row =
        rowOf({metrics, m_axis, makeLabel(' ' + tr("Smoothing")), m_smoothingSlider, m_logarithmic, m_groupSeeds});
    row->addWidget(buttonFor(m_showWhole));
    row->addWidget(buttonFor(m_export));
    return row;
}

void Dashboard::listMetrics(QMenu& menu) {
    menu.clear();
    const auto choose = [this](std::optional<Strings> metrics) {
        m_chosenMetrics = std::move(metrics);
        refresh();
    };
    menu.addAction(tr("The Main Ones"), this, [choose] { choose(std::nullopt); });
    menu.addAction(tr("All"), this, [this, choose] { choose(metricsOf(m_runs)); });
    menu.addSeparator();
    for (const auto& metric : metricsOf(m_runs)) {
        auto* action = menu.addAction(toQt(metric), this, [this, choose, metric] {
            auto metrics = shownMetrics();
            if (std::erase(metrics, metric) == 0) metrics.push_back(metric);
            choose(metrics);
        });
        action->setCheckable(true);
        action->setChecked(plotOf(metric) != nullptr);
    }
}

void Dashboard::present(std::vector<PlottedRun> runs) {
    if (foldersOf(runs) != foldersOf(m_runs)) m_range.reset();
    m_runs = std::move(runs);
    refresh();
}

void Dashboard::setEmptyText(const QString& text) { m_empty->setText(text); }

CurvePlot* Dashboard::plotOf(const std::string& metric) const {
    const auto found = std::ranges::find(m_plots, metric, [](const CurvePlot* plot) { return plot->chart().metric; });
    return found == m_plots.end() ? nullptr : *found;
}

Strings Dashboard::shownMetrics() const {
    return m_chosenMetrics && !m_chosenMetrics->empty() && !m_runs.empty() ? *m_chosenMetrics : usualMetrics(m_runs);
}

std::vector<Chart> Dashboard::charts() const {
    std::vector<Chart> charts;
    for (const auto& metric : shownMetrics()) charts.push_back(chartOf(metric, m_runs, m_groupSeeds->isChecked()));
    return charts;
}

CurveView Dashboard::view() const {
    auto view = wholeView(m_runs, {.axis = static_cast<Axis>(m_axis->currentIndex()),
                                   .smoothing = m_smoothing.value_or(smoothingAt(notchOf(usualSmoothing(m_runs)))),
                                   .logarithmic = m_logarithmic->isChecked()});
    if (m_range) std::tie(view.from, view.to) = *m_range;
    return view;
}

CurvePlot* Dashboard::makePlot() {
    auto* plot = new CurvePlot;
    plot->setParent(m_area->widget());
    plot->setEmptyText(tr("Nothing has been measured here yet."));
    setTabOrder(m_plots.empty() ? static_cast<QWidget*>(findChild<QToolButton*>("exportCurvesButton")) : m_plots.back(),
                plot);
    connect(plot, &CurvePlot::rangeWanted, this, &Dashboard::zoomTo);
    connect(plot, &CurvePlot::wholeWanted, this, &Dashboard::showWhole);
    connect(plot, &CurvePlot::readingWanted, this, [this](std::optional<double> position) {
        for (auto* each : m_plots) each->setReadingAt(position);
    });
    return plot;
}

void Dashboard::refresh() {
    const auto shown = charts();
    if (shown.size() != m_plots.size()) m_columns = 0;
    for (; m_plots.size() > shown.size(); m_plots.pop_back()) delete m_plots.back();
    while (m_plots.size() < shown.size()) m_plots.push_back(makePlot());
    const bool inRounds = std::ranges::all_of(m_runs, [](const PlottedRun& run) { return run.summary.coordinates(); });
    for (std::size_t i = 0; i < shown.size(); ++i) {
        m_plots[i]->setStepName(inRounds ? tr("round") : CurvePlot::tr("step"));
        m_plots[i]->present(shown[i], view());
    }
    m_legend->describe(shown);
    for (auto* widget : std::initializer_list<QWidget*>{m_controls, m_area}) widget->setVisible(!shown.empty());
    m_empty->setVisible(shown.empty());
    m_groupSeeds->setVisible(m_runs.size() > 1);
    m_export->setEnabled(!shown.empty());
    m_showWhole->setEnabled(m_range.has_value());
    const QSignalBlocker blocker(m_smoothingSlider);
    m_smoothingSlider->setValue(notchOf(view().smoothing));
    arrange();
    emit coloured(coloursOf(m_runs, m_groupSeeds->isChecked()));
}

void Dashboard::refreshViews() {
    for (auto* plot : m_plots) plot->setView(view());
    m_showWhole->setEnabled(m_range.has_value());
}

// Picks the number of columns that leaves the fewest empty cells and gives the plots the best aspect ratio.
void Dashboard::arrange() {
    const int unit = fontMetrics().height();
    const int count = static_cast<int>(m_plots.size());
    const auto misfit = [&](int columns) {
        const int rows = (count + columns - 1) / columns;
        const double plotHeight = std::max(1.0, (height() - unit * 4.0) / rows);
        return std::fabs(std::log(width() / (columns * plotHeight * 2))) + (rows * columns - count) * 0.3 +
               (plotHeight < unit * 10 ? 1 : 0);
    };
    int columns = 1;
    for (int more = 2; more <= std::min(count, width() / (unit * 16)); ++more)
        if (misfit(more) < misfit(columns)) columns = more;
    if (std::exchange(m_columns, columns) == columns) return;
    for (int i = 0; i < count; ++i) {
        m_grid->removeWidget(m_plots[i]);
        m_grid->addWidget(m_plots[i], i / columns, i % columns);
        m_plots[i]->show();
    }
}

void Dashboard::zoomTo(double from, double to) {
    const double end = wholeView(m_runs, view()).to;
    const double span = std::max(to - from, end * 1e-7);
    from = std::clamp(from, 0.0, std::max(0.0, end - span));
    m_range = span < end ? std::optional(std::pair(from, from + span)) : std::nullopt;
    refreshViews();
}

void Dashboard::showWhole() {
    m_range.reset();
    refreshViews();
}

void Dashboard::exportCurves() {
    const auto file =
        m_exporter.askWhereToWrite(this, tr("Export the Curves"), "curves.png",
                                   {tr("PNG picture (*.png)"), tr("PDF document (*.pdf)"), tr("Every value (*.csv)"),
                                    tr("Folder for TensorBoard (*.tensorboard)")});
    if (file.empty()) return;
    if (file.extension() == ".tensorboard") {
        m_exporter.write(file, [&] {
            return [file, folders = foldersOf(m_runs)](const Watcher& watcher) {
                exportRunsToTensorBoard(folders, file, watcher);
                return Strings();
            };
        });
        return;
    }
    if (!isCsv(file)) {
        m_exporter.writeBytes(file, [&] { return curvesFigure(charts(), view(), figureFormatOf(file)); });
        return;
    }
    m_exporter.write(file, [&] {
        return [file, folders = foldersOf(m_runs)](const Watcher&) {
            std::vector<PlottedRun> runs;  // read again, since those on show grow on the GUI thread
            runs.reserve(folders.size());
            for (const auto& folder : folders) runs.push_back(readPlottedRun(folder, 0));
            writeCurvesCsv(file, runs);
            return Strings();
        };
    });
}

void Dashboard::resizeEvent(QResizeEvent* /*event*/) { arrange(); }

}
