#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// Edits to a configuration that have not been saved yet, kept in the user's data folder against a crash.
namespace trainyard {

struct Draft {
    std::filesystem::path subject;  // what was opened: a configuration, a data file or a run
    std::string text;
};

void keepDraft(const Draft& draft);
void dropDraft(const std::filesystem::path& subject);
std::optional<Draft> draftFor(const std::filesystem::path& subject);
std::vector<Draft> listDrafts();

}
