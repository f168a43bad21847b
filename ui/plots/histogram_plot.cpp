#include "ui/plots/histogram_plot.h"

#include "ui/common/theme.h"

#include <algorithm>
#include <cmath>
#include <qcustomplot.h>

namespace trainyard::ui {
namespace {

// The nearest of 1, 2 and 5 times a power of ten that is not smaller.
double roundedUp(double value) {
    const double power = std::pow(10.0, std::floor(std::log10(value)));
    for (const double factor : {1.0, 2.0, 5.0})
        if (factor * power >= value) return factor * power;
    return 10 * power;
}

}

void HistogramPlot::present(const std::vector<double>& values) {
    m_bins = {};
    redraw();
    if (values.empty()) return;
    const auto [lowest, highest] = std::ranges::minmax(values);
    const double wanted = std::clamp(std::sqrt(static_cast<double>(values.size())), 5.0, 30.0);
    double width = highest > lowest ? roundedUp((highest - lowest) / wanted) : 1;
    if (std::ranges::all_of(values, [](double value) { return value == std::round(value); }))
        width = std::max(width, 1.0);
    // The bins are centred on round numbers, so that scores such as 2.5 do not fall on an edge.
    const auto binOf = [width](double value) { return std::floor(value / width + 0.5); };
    const double first = binOf(lowest);
    m_bins = {.start = (first - 0.5) * width, .width = width};
    m_bins.counts.resize(static_cast<std::size_t>(binOf(highest) - first) + 1);
    for (const double value : values) ++m_bins.counts[static_cast<std::size_t>(binOf(value) - first)];
}

bool HistogramPlot::fill() {
    if (m_bins.counts.empty()) return false;
    auto* bars = new QCPBars(canvas().xAxis, canvas().yAxis);
    const auto positionOf = [this](double bins) { return m_bins.start + bins * m_bins.width; };
    for (std::size_t bin = 0; bin < m_bins.counts.size(); ++bin)
        bars->addData(positionOf(static_cast<double>(bin) + 0.5), static_cast<double>(m_bins.counts[bin]));
    bars->setWidth(0.85 * m_bins.width);
    bars->setPen(Qt::NoPen);
    bars->setBrush(seriesColour(0, palette()));
    canvas().xAxis->setLabel(m_axisTitle);
    canvas().xAxis->setNumberFormat("g");
    canvas().xAxis->setRange(positionOf(0), positionOf(static_cast<double>(m_bins.counts.size())));
    fitValues(0, static_cast<double>(std::ranges::max(m_bins.counts)), false);
    canvas().yAxis->setRangeLower(0);
    return true;
}

}
