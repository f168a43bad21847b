#pragma once

#include "ui/plots/curve_plot.h"

class QCheckBox;
class QComboBox;
class QGridLayout;
class QLabel;
class QMenu;
class QScrollArea;
class QSlider;

namespace trainyard::ui {

class Exporter;
class Legend;

// A plot for each chosen metric of some runs, with one axis, cursor and set of controls.
class Dashboard : public QWidget {
    Q_OBJECT

public:
    Dashboard(const char* name, Exporter& exporter);

    // Call it again when the runs have grown. The zoom is kept while they are the same runs.
    void present(std::vector<PlottedRun> runs);
    void setEmptyText(const QString& text);
    // Null if that metric is not showing.
    CurvePlot* plotOf(const std::string& metric) const;

signals:
    // By folder, the colours that the legend now gives the runs.
    void coloured(const std::map<std::filesystem::path, int>& colours);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    QLayout* makeControls();
    void listMetrics(QMenu& menu);
    Strings shownMetrics() const;
    std::vector<Chart> charts() const;
    CurveView view() const;
    CurvePlot* makePlot();
    void refresh();
    void refreshViews();
    void arrange();
    void zoomTo(double from, double to);
    void showWhole();
    void exportCurves();

    Exporter& m_exporter;
    std::vector<PlottedRun> m_runs;
    std::optional<Strings> m_chosenMetrics;
    std::optional<std::pair<double, double>> m_range;
    std::optional<double> m_smoothing;  // once the user has set it
    std::vector<CurvePlot*> m_plots;
    int m_columns = 0;
    QWidget* m_controls;
    QComboBox* m_axis;
    QSlider* m_smoothingSlider;
    QCheckBox* m_logarithmic;
    QCheckBox* m_groupSeeds;
    QAction* m_showWhole = nullptr;
    QAction* m_export = nullptr;
    Legend* m_legend;
    QScrollArea* m_area;
    QGridLayout* m_grid;
    QLabel* m_empty;
};

}
