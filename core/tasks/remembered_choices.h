#pragma once

#include "core/tasks/file_use.h"

// How the window last read each file, kept in the user's data folder. --batch never looks there, so that a command
// means the same on every machine.
namespace trainyard {

struct RememberedChoices {
    ReadingChoices choices;
    bool isCurrent = false;  // they were made for this use, and the file has not been saved since
};

void rememberChoices(const std::filesystem::path& file, FileUse use, const ReadingChoices& choices);
// Those for this use, or else the format that was chosen for another. Nothing if there are none.
std::optional<RememberedChoices> recallChoices(const std::filesystem::path& file, FileUse use);

}
