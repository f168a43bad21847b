#pragma once

#include <QObject>
#include <QStringList>

#include <filesystem>
#include <map>
#include <string>

namespace trainyard::ui {

// Lets a page ask the window for another page without including it.
class Navigator : public QObject {
    Q_OBJECT

signals:
    void openWanted(const std::filesystem::path& path);
    void newExperimentWanted();
    // `data` is a file to score the model on, or empty for its run's held-out rows. `run` is empty if it is not known.
    void modelWanted(const std::filesystem::path& model, const std::filesystem::path& data,
                     const std::filesystem::path& run);
    // Starts an experiment from a run's settings and a checkpoint's weights. Either may be empty.
    void cloneWanted(const std::filesystem::path& run, const std::filesystem::path& weights);
    // Starts an experiment from a run's settings with these changes: keys and their YAML values.
    void changedCloneWanted(const std::filesystem::path& run, const std::map<std::string, std::string>& changes);
    void comparisonWanted(const QStringList& runs);
    void queueWanted();
    // Shows the Data page with only the repeats, conflicts and leaks.
    void duplicatesWanted();
    // Shows the Setup page with the focus on this setting.
    void fieldWanted(const std::string& key);
    // Shows the import view for the training file of the open configuration.
    void importWanted();
    // Opens the data that the run trained on, and audits its labels.
    void reviewWanted(const std::filesystem::path& run);
    // The open configuration's training file has no labels yet, so it goes to the Label tab.
    void labellingWanted();
    // Starts an experiment on a data file from this configuration's text, in place of the usual proposal.
    void experimentWanted(const std::filesystem::path& data, const std::string& yaml);
    // Trains the configuration that is open.
    void trainingWanted();
};

}
