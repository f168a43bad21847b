#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// Unsaved edits to a configuration, kept in the user's data folder so that they survive a crash.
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
