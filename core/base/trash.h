#pragma once

#include <filesystem>

namespace trainyard {

// Moves a file or folder to the desktop's trash, from where a file manager can put it back. A link is moved, and not
// what it points to. Throws Error, and then has changed nothing about the path.
void moveToTrash(const std::filesystem::path& path);

}
