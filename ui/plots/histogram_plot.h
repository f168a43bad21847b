#pragma once

#include "ui/plots/plot.h"

#include <vector>

namespace trainyard::ui {

// How many of some numbers fall in each of a few equal bins.
class HistogramPlot : public Plot {
    Q_OBJECT

public:
    struct Bins {
        double start = 0;  // the lower edge of the first
        double width = 1;
        std::vector<std::int64_t> counts;
    };

    explicit HistogramPlot(QString axisTitle) : m_axisTitle(std::move(axisTitle)) {}

    // The values have to be finite.
    void present(const std::vector<double>& values);
    const Bins& bins() const { return m_bins; }

protected:
    bool fill() override;

private:
    QString m_axisTitle;
    Bins m_bins;
};

}
