#pragma once

#include "core/curves/history.h"
#include "ui/common/data_table.h"

class QComboBox;

namespace trainyard::ui {

class CurvePlot;

// A federation's sites: what each did last, and its curve over the rounds.
class SitesPanel : public QWidget {
    Q_OBJECT

public:
    SitesPanel();

    // Call it again when the history has grown.
    void present(const std::shared_ptr<const History>& history);
    QWidget* controls() const;

private:
    struct Row {
        SiteEvent latest;
        std::int64_t examples = 0;
        std::optional<double> value;
        int colour = 0;
    };

    void refresh();

    std::shared_ptr<const History> m_history;
    QComboBox* m_metric;
    TableOf<Row>* m_table;
    CurvePlot* m_plot;
};

}
