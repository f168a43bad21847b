// Follows freedesktop.org's Trash specification. Qt's function cannot name a path that is not UTF-8.
#include "core/base/trash.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/percent_encoding.h"
#include "core/base/platform.h"

#include <fcntl.h>
#include <mntent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <format>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

// On a shared disk someone else may have put a folder or a link there, and would get what is thrown away.
std::error_code makePrivateFolder(const fs::path& folder) {
    struct stat status{};
    if ((mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) || lstat(folder.c_str(), &status) != 0)
        return {errno, std::generic_category()};
    return S_ISDIR(status.st_mode) && status.st_uid == getuid() ? std::error_code()
                                                                : make_error_code(std::errc::permission_denied);
}

// The folder at which the disk of a canonical path is mounted.
fs::path mountPointOf(const fs::path& folder) {
    fs::path longest = "/";
    const std::unique_ptr<FILE, int (*)(FILE*)> mounts(setmntent("/proc/self/mounts", "re"), endmntent);
    mntent mount{};
    std::array<char, 16384> line{};
    while (mounts && getmntent_r(mounts.get(), &mount, line.data(), line.size())) {
        const fs::path point = mount.mnt_dir;
        if (point.native().size() > longest.native().size() && std::ranges::mismatch(point, folder).in1 == point.end())
            longest = point;
    }
    return longest;
}

// An administrator may provide .Trash for all users. It counts only if they cannot remove each other's folders.
fs::path trashOfDisk(const fs::path& top) {
    const auto user = std::to_string(getuid());
    const auto shared = fs::symlink_status(top / ".Trash");
    const bool provided = fs::is_directory(shared) && (shared.permissions() & fs::perms::sticky_bit) != fs::perms::none;
    if (provided && !makePrivateFolder(top / ".Trash" / user)) return top / ".Trash" / user;
    auto own = top / (".Trash-" + user);
    if (const auto error = makePrivateFolder(own)) throw std::system_error(error);
    return own;
}

// Creating a name's note reserves that name among all programs that use the trash.
bool reserve(const fs::path& note) {
    const int descriptor = open(note.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0 && errno != EEXIST) throw std::system_error(errno, std::generic_category());
    return descriptor >= 0 && close(descriptor) == 0;
}

// `origin` is where a file manager puts it back.
void moveInto(const fs::path& trash, const fs::path& path, const fs::path& origin) {
    for (const auto* part : {"files", "info"}) fs::create_directory(trash / part);
    constexpr std::size_t longestName = 200;  // leaves room for a number and the note's extension
    const auto stem = path.filename().string().substr(0, longestName);
    for (int number = 1;; ++number) {
        const auto name = number == 1 ? stem : std::format("{} ({})", stem, number);
        const auto note = trash / "info" / (name + ".trashinfo");
        if (fs::exists(fs::symlink_status(trash / "files" / name)) || !reserve(note)) continue;
        try {
            writeFile(note, std::format("[Trash Info]\nPath={}\nDeletionDate={}\n",
                                        percentEncoded(origin.string(), "/"), localTime("%Y-%m-%dT%H:%M:%S")));
            fs::rename(path, trash / "files" / name);
            return;
        } catch (...) {
            fs::remove(note);
            throw;
        }
    }
}

}

void moveToTrash(const fs::path& path) {
    if (path.empty()) throw std::invalid_argument("An empty path would stand for the current folder");
    try {
        const auto given = resolvePath(path);
        const auto entry = fs::canonical(given.parent_path()) / given.filename();
        const auto homeTrash = userDataFolder() / "Trash";
        if (fs::create_directories(homeTrash)) fs::permissions(homeTrash, fs::perms::owner_all);
        // A disk may be mounted elsewhere next time, so its own trash notes paths from its top.
        if (const auto top = mountPointOf(entry.parent_path()); top != mountPointOf(fs::canonical(homeTrash)))
            moveInto(trashOfDisk(top), entry, entry.lexically_relative(top));
        else
            moveInto(homeTrash, entry, entry);
    } catch (const std::system_error& error) {
        throw Error({.file = path,
                     .cause = "This could not be moved to the trash: " + error.code().message(),
                     .remedy = "Delete it in your file manager"});
    }
}

}
