#pragma once

#include "core/config/config.h"

namespace trainyard {

struct Field;

// These throw InputError with the file, the line, the cause and a remedy.
std::string readConfigText(const std::filesystem::path& file);
// Relative paths start from the folder of `file`, or from the current one if that is empty.
Config parseConfig(const std::string& text, const std::filesystem::path& file);
Config loadConfig(const std::filesystem::path& file, const Strings& assignments = {});
// Applies "key=value", as --set does. Relative paths start from the current folder.
void assign(Config& config, const std::string& assignment);
void assignYaml(Config& config, const std::string& key, const std::string& yaml);

// A user's text with one field set, and all else as it was typed. Throws InputError if the value is not valid, or if
// the result would differ in any other setting.
std::string editedConfig(const std::string& text, const std::filesystem::path& file, const Field& field,
                         const std::string& yaml);

// Writes all settings, except sections that are switched off and defaults that the task does not use.
std::string toYaml(const Config& config);
// The same, as key and YAML value.
std::vector<std::pair<std::string, std::string>> settingsOf(const Config& config);
// The settings that were given or are not default. Being given matters: train.epochs changes how train.max_steps acts.
std::map<std::string, std::string> chosenSettings(const Config& config);
// Builds a Config from keys and YAML values. Missing keys keep their defaults.
Config configFrom(const std::map<std::string, std::string>& settings);

}
