#pragma once

#include "core/tasks/file_use.h"
#include "ui/config/config_document.h"

// Works out what a path is and reads what the window needs of it. Call these off the GUI thread.
namespace trainyard::ui {

struct OpenTarget {
    // Import is a data file that the user has to see before it can become an experiment.
    enum class Kind { Experiment, Run, Workspace, Checkpoints, Model, Import };

    Kind kind = Kind::Experiment;
    std::filesystem::path path;
    std::filesystem::path workspace;  // empty for the user's usual one
    ConfigDocument::Source config;
    std::optional<std::string> unsavedText;
    Strings warnings;
    bool lacksLabels = false;
};

// Throws InputError. A run's config.yaml must not be edited, so it opens as a proposal for a new run.
OpenTarget openTargetAt(const std::filesystem::path& given);
// An experiment on a training file, read as the user chose.
OpenTarget importedTarget(const ImportedFile& imported);
OpenTarget exampleTarget(const std::string& name);
// A proposal with a run's settings, less those that the recipe chose, and with `changes`: keys and their YAML values.
OpenTarget cloneTarget(const std::filesystem::path& run, const std::map<std::string, std::string>& changes);
// A configuration with only its recipe, and no file yet.
ConfigDocument::Source untitledConfig();

}
