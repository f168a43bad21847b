#pragma once

#include <filesystem>

// A run may come from someone else, so its links and paths must not point outside it. Errors are InputError.
namespace trainyard {

// Whether the path is absolute or has a .. in it.
bool climbs(const std::filesystem::path& path);

// Checks only the entries that Trainyard itself reads and writes, and not the user's own files.
void checkRunHasNoLinks(const std::filesystem::path& run);
// Checks everything in the folder and its subfolders.
void checkHoldsNoLinks(const std::filesystem::path& folder);
void checkStaysInside(const std::filesystem::path& run, const std::filesystem::path& relative);

}
