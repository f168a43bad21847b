#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace trainyard {

using ByteSink = std::function<void(std::string_view)>;

// These throw InputError.
std::ifstream openForReading(const std::filesystem::path& file);
std::string readFile(const std::filesystem::path& file);
std::string readFileStart(const std::filesystem::path& file, std::size_t mostBytes);
// Writes in place and syncs to disk. Use replaceFile if another process may be reading the file.
void writeFile(const std::filesystem::path& file, std::string_view contents);
// Readers see the old contents or the new, never a mixture.
void replaceFile(const std::filesystem::path& file, std::string_view contents);
// The same for contents that are not all in memory at once. If `fill` throws, the old file stays.
void replaceFileInParts(const std::filesystem::path& file, const std::function<void(const ByteSink&)>& fill);

// Calls `fill` to write a temporary folder beside `target`, then moves that folder to `target`. The old folder is
// removed only afterwards, and a failure leaves no partial folder.
void replaceFolder(const std::filesystem::path& target, const std::function<void(const std::filesystem::path&)>& fill);
// For the target of an export. Throws InputError.
void checkIsNewOrEmptyFolder(const std::filesystem::path& folder);
// Removes a folder atomically: if the process dies midway, no partial folder has its name. Links are not followed.
void removeFolder(const std::filesystem::path& folder);
// Clears up after a replaceFolder or removeFolder in `parent` that was cut short.
void recoverFolders(const std::filesystem::path& parent);

// The path itself or, for a folder, the files in it that are not hidden, by name. Throws InputError if there are none.
std::vector<std::filesystem::path> filesAt(const std::filesystem::path& path);
std::uintmax_t folderSize(const std::filesystem::path& folder);
// Free space where `path` is or would be.
std::uintmax_t freeSpace(const std::filesystem::path& path);
// Absolute and with no trailing separator. A leading ~ is the home folder.
std::filesystem::path resolvePath(const std::filesystem::path& path, const std::filesystem::path& base = {});
// Whether `name` can only mean an entry directly inside a folder.
bool isPlainName(const std::string& name);

}
