#pragma once

#include "core/config/config.h"

namespace trainyard {

// What a user has said about how one file is read. The rest is found out each time.
struct ReadingChoices {
    std::map<std::string, std::string> settings;  // keys and YAML values; null for a role that no column has
    std::vector<Column> leftOut;                  // of the predictions

    // An empty value takes the choice back. So do the choices that were made for another sheet or task.
    void choose(const std::string& key, const std::string& yaml);
    // Empty if it was not chosen.
    std::string chosen(const std::string& key) const;
    bool operator==(const ReadingChoices&) const = default;
};

// The settings that turn a file into rows and columns, and those that name its columns.
const Strings& formatKeys();
const Strings& columnKeys();
// Both, with the task and the separator of labels.
const Strings& readingKeys();
bool isReadingKey(const std::string& key);

// Those of readingKeys that are not at their default.
ReadingChoices choicesIn(const Config& config);
// These throw InputError for a value that is not valid.
Config withChoices(Config config, const ReadingChoices& choices);
// As --set takes them.
Strings assignmentsOf(const ReadingChoices& choices);
// The settings for a file to predict, in which the file cannot overrule the assignments.
DataConfig settingsWith(Config config, const Strings& assignments);

}
