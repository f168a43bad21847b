#pragma once

#include "core/base/strings.h"

#include <filesystem>

namespace trainyard {

// The user's name, notes and tags for a run. They are kept apart from run.json, so they can be edited while the run is
// written.
struct RunNotes {
    std::string name;  // if empty, the configuration's name is used
    std::string notes;
    Strings tags;
    std::string sweep;  // the sweep that the run belongs to, if any

    bool operator==(const RunNotes&) const = default;
};

std::filesystem::path runNotesFile(const std::filesystem::path& run);
// Returns empty notes if the run has none. Throws InputError.
RunNotes readRunNotes(const std::filesystem::path& run);
void writeRunNotes(const std::filesystem::path& run, const RunNotes& notes);
// From text such as "baseline, small".
Strings parseTags(std::string_view text);

}
