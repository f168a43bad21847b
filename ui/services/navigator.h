#pragma once

#include <QObject>
#include <QStringList>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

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
    // Shows the Setup page with the focus on this setting.
    void fieldWanted(const std::string& key);
    // Shows the import view for the training file of the open configuration.
    void importWanted();
    // Opens a file that has no labels yet on the Label tab. `assignments` say how it is read, as --set does.
    void labellingWanted(const std::filesystem::path& file, const std::vector<std::string>& assignments);
    // Opens the data that the run trained on, and audits its labels.
    void reviewWanted(const std::filesystem::path& run);
    void labellingWanted();
    // Trains the configuration that is open.
    void trainingWanted();
    // Shows the Setup page with the focus on this setting's field.
    void fieldWanted(const std::string& key);
};

}
