#pragma once

#include "core/base/strings.h"

#include <filesystem>

namespace trainyard {

// What the user says of a run. It is a file apart from run.json, so it can be edited while the run is written.
struct RunNotes {
    std::string name;  // empty for the configuration's
    std::string notes;
    Strings tags;
    std::string sweep;  // the one that it is part of, if any

    bool operator==(const RunNotes&) const = default;
};

std::filesystem::path runNotesFile(const std::filesystem::path& run);
// Empty ones if it has none. Throws InputError.
RunNotes readRunNotes(const std::filesystem::path& run);
void writeRunNotes(const std::filesystem::path& run, const RunNotes& notes);
// From text such as "baseline, small".
Strings parseTags(std::string_view text);

}
