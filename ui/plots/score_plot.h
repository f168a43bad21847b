#pragma once

#include "core/store/comparison.h"
#include "ui/plots/plot.h"

namespace trainyard::ui {

// Each run's score against one of its settings, with a line through the means.
class ScorePlot : public Plot {
    Q_OBJECT

public:
    void present(ScoreChart chart);
    const ScoreChart& chart() const { return m_chart; }

protected:
    bool fill() override;

private:
    void placeSettings();

    ScoreChart m_chart;
};

}
