#pragma once

#include <QObject>
#include <QStringList>

#include <filesystem>

namespace trainyard::ui {

// Lets a page ask the window for another page without including it.
class Navigator : public QObject {
    Q_OBJECT

signals:
    void openWanted(const std::filesystem::path& path);
    void newExperimentWanted();
    // `data` is a file to score the model on, or empty for its run's held-out rows.
    void modelWanted(const std::filesystem::path& model, const std::filesystem::path& data);
    // Starts an experiment from a run's settings and a checkpoint's weights. Either may be empty.
    void cloneWanted(const std::filesystem::path& run, const std::filesystem::path& weights);
    void comparisonWanted(const QStringList& runs);
    void queueWanted();
};

}
