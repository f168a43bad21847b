#pragma once

#include <filesystem>

// A run may come from someone else, so nothing in it may lead Trainyard to another place. Errors are InputError.
namespace trainyard {

// Whether the path is absolute or has a .. in it.
bool climbs(const std::filesystem::path& path);

// Only of the entries that Trainyard itself reads and writes. The user's own are left alone.
void checkRunHasNoLinks(const std::filesystem::path& run);
// Of all that is in the folder and below it.
void checkHoldsNoLinks(const std::filesystem::path& folder);
void checkStaysInside(const std::filesystem::path& run, const std::filesystem::path& relative);

}
