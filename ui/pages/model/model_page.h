#pragma once

#include "ui/pages/model/confusion_matrix.h"
#include "ui/services/background.h"

class QComboBox;
class QLabel;
class QSlider;

namespace trainyard {
class Predictor;
}

namespace trainyard::ui {

class AnalysisTabs;
class Exporter;
class Notifier;
class TryPanel;
class WorkspaceWatcher;

// One checkpoint: where it goes wrong, what it says of new text, and the ways to put it to use.
class ModelPage : public QWidget {
    Q_OBJECT

public:
    struct Services {
        WorkspaceWatcher& workspace;
        Exporter& exporter;
        Notifier& notifier;
    };

    explicit ModelPage(const Services& services);

    // A run stands for its best checkpoint. Without `data`, it is scored on its run's held-out rows.
    void load(const std::filesystem::path& source, const std::filesystem::path& data);

private:
    struct Loaded;

    void unload(const QString& reason);
    void take(const Loaded& loaded, const std::filesystem::path& data);
    void chooseRows();
    void score();
    template <typename Work, typename Done>
    void withChosenRows(const Work& work, const Done& done);
    void analyse(SharedAnalysis analysis);
    void rescore();
    void moveThreshold();
    void showFigures();
    void predictFile();
    // What --set would be given for the model to decide as it does here.
    Strings overrides() const;

    Services m_services;
    std::shared_ptr<Predictor> m_predictor;  // predicts only on the background thread
    SharedAnalysis m_analysis;
    QStringList m_writingFigures;
    std::optional<double> m_threshold;  // if the model decides by one
    QLabel* m_title;
    QLabel* m_name;
    QComboBox* m_rows;
    QLabel* m_figures;
    QLabel* m_sliderTitle;
    QSlider* m_slider;
    QLabel* m_sliderValue;
    QAction* m_predict;
    QAction* m_export;
    AnalysisTabs* m_tabs;
    TryPanel* m_try;
    Background m_rescoring;
    Background m_background;
};

}
