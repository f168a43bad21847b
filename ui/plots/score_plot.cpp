#include "ui/plots/score_plot.h"

#include "core/curves/series.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <qcustomplot.h>

namespace trainyard::ui {

void ScorePlot::present(ScoreChart chart) {
    m_chart = std::move(chart);
    setTitle(toQt(m_chart.monitor));
    redraw();
}

void ScorePlot::placeSettings() {
    constexpr std::size_t mostNamedValues = 6;
    auto* axis = canvas().xAxis;
    const double first = m_chart.means.front().position;
    const double last = m_chart.means.back().position;
    const double margin = 0.1 * (last > first ? last - first : std::max(std::fabs(last), 1e-9));
    const double factor = m_chart.logarithmic ? std::pow(last / first, 0.1) : 1;
    axis->setLabel(toQt(m_chart.setting));
    axis->setNumberFormat("g");
    axis->setScaleType(m_chart.logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    axis->setRange(m_chart.logarithmic ? QCPRange(first / factor, last * factor)
                                       : QCPRange(first - margin, last + margin));
    if (m_chart.categories.empty() && m_chart.means.size() > mostNamedValues) {
        axis->setTicker(m_chart.logarithmic ? QSharedPointer<QCPAxisTickerLog>::create()
                                            : QSharedPointer<QCPAxisTicker>::create());
        return;
    }
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    for (const auto& mean : m_chart.means)
        ticker->addTick(mean.position,
                        m_chart.categories.empty()
                            ? QLocale().toString(mean.position)
                            : toQt(m_chart.categories.at(static_cast<std::size_t>(mean.position))).section('/', -1));
    axis->setTicker(ticker);
}

bool ScorePlot::fill() {
    if (m_chart.points.empty()) return false;
    const auto colour = seriesColour(0, palette());
    QList<QPointF> means;
    for (const auto& mean : m_chart.means) means.emplace_back(mean.position, mean.score);
    if (m_chart.categories.empty()) addGraph(means, QPen(translucent(colour, 130), 1.5));
    Extremes scores;
    for (const auto& point : m_chart.points) {
        const bool best = &point == &m_chart.points.front();
        addGraph({{point.position, point.score}}, QPen(best ? seriesColour(1, palette()) : colour))
            ->setScatterStyle({QCPScatterStyle::ssDisc, best ? 12.0 : 8.0});
        scores.include(point.score);
    }
    placeSettings();
    fitValues(scores.lowest, scores.highest, false);
    return true;
}

}
