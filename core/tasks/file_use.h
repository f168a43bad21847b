#pragma once

#include "core/tasks/reading_choices.h"

namespace trainyard {

enum class FileUse { Train, Predict, Label, Evaluate };

// A data file, and what it is wanted for.
struct FileRequest {
    std::filesystem::path file;
    FileUse use = FileUse::Train;
    // The settings that hold unless others are chosen. To train, those of its configuration if it has one. Otherwise
    // those of the model (LoadedModel::settings, with its labels in data.labelNames), or the defaults if there is none.
    Config settings;
};

// How the user wants a file to be read.
struct ImportedFile {
    std::filesystem::path file;
    Strings assignments;       // such as data.encoding=windows-1252, as --set and LoadedModel take them
    DataConfig settings;       // the request's with those assignments, as loadTexts takes them
    std::vector<Column> kept;  // the other columns that should go with the predictions, in the file's order
    bool keepsAll = true;      // none was left out
    ReadingChoices choices;
    bool lacksLabels = false;  // it was wanted for training, and has to be labelled first
};

}
