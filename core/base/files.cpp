#include "core/base/files.h"

#include "core/base/error.h"
#include "core/base/platform.h"

#include <algorithm>
#include <fstream>
#include <vector>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view partialPrefix = ".trainyard-partial-";
constexpr std::string_view replacedPrefix = ".trainyard-replaced-";
constexpr std::string_view removedPrefix = ".trainyard-removed-";

fs::path beside(const fs::path& path, std::string_view prefix) {
    return path.parent_path() / (std::string(prefix) + path.filename().string());
}

void discard(const fs::path& path) {
    std::error_code ignored;
    fs::remove_all(path, ignored);
}

}

std::ifstream openForReading(const fs::path& file) {
    const auto fail = [&](const std::string& cause) { return InputError({.file = file, .cause = cause}); };
    if (std::error_code error; !fs::is_regular_file(file, error))
        throw fail(error ? "Could not read: " + error.message() : "This is not a file");
    std::ifstream input(file, std::ios::binary);
    if (!input) throw fail("Could not read: " + std::generic_category().message(errno));
    return input;
}

// Not mapped, since reading a mapping of a file that another program cuts short ends the process.
std::string readFile(const fs::path& file) {
    auto input = openForReading(file);
    // The size is that of the file that was opened, which another may have replaced since.
    std::string bytes(std::max<std::streamoff>(0, input.seekg(0, std::ios::end).tellg()), '\0');
    if (!input.seekg(0).read(bytes.data(), std::ssize(bytes)))
        throw InputError({.file = file, .cause = "This was cut short while it was being read"});
    return bytes;
}

std::string readFileStart(const fs::path& file, std::size_t mostBytes) {
    auto input = openForReading(file);
    std::string bytes(mostBytes, '\0');
    bytes.resize(input.read(bytes.data(), std::ssize(bytes)).gcount());
    return bytes;
}

void writeFile(const fs::path& file, std::string_view contents) {
    OutputFile output(file);
    output.write(contents);
    output.sync();
}

void replaceFile(const fs::path& file, std::string_view contents) {
    replaceFileInParts(file, [&](const ByteSink& write) { write(contents); });
}

void replaceFileInParts(const fs::path& file, const std::function<void(const ByteSink&)>& fill) {
    const auto writeTo = [&](const fs::path& path) {
        OutputFile output(path);
        fill([&](std::string_view bytes) { output.write(bytes); });
        output.sync();
    };
    const auto status = fs::status(file);
    if (fs::exists(status) && !fs::is_regular_file(status)) {  // such as /dev/stdout
        writeTo(file);
        return;
    }
    const auto target = fs::weakly_canonical(resolvePath(file));  // write to a link's target, and keep the link
    const auto partial = beside(target, partialPrefix);
    try {
        discard(partial);  // it might be a link
        writeTo(partial);
        if (fs::exists(status)) fs::permissions(partial, status.permissions());
        fs::rename(partial, target);
    } catch (...) {
        discard(partial);
        throw;
    }
    syncFolder(target.parent_path());
}

void replaceFolder(const fs::path& target, const std::function<void(const fs::path&)>& fill) {
    const auto partial = beside(target, partialPrefix);
    const auto replaced = beside(target, replacedPrefix);
    try {
        discard(partial);
        fs::create_directories(partial);
        fill(partial);
        syncFolder(partial);
        if (!fs::exists(target)) {
            fs::rename(partial, target);
        } else if (!exchangePaths(partial, target)) {
            fs::rename(target, replaced);
            fs::rename(partial, target);
        }
        syncFolder(target.parent_path());
    } catch (...) {
        discard(partial);
        throw;
    }
    discard(partial);
    if (fs::exists(replaced)) removeFolder(replaced);
}

void checkIsNewOrEmptyFolder(const fs::path& folder) {
    if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)))
        throw InputError(
            {.file = folder, .cause = "Something is here already", .remedy = "Export to a new or empty folder"});
}

void removeFolder(const fs::path& folder) {
    const auto removed = beside(folder, removedPrefix);
    discard(removed);
    fs::rename(folder, removed);
    discard(removed);
}

void recoverFolders(const fs::path& parent) {
    if (!fs::is_directory(parent)) return;
    for (const auto& path : std::vector<fs::path>(fs::directory_iterator(parent), {})) {
        const auto name = path.filename().string();
        if (name.starts_with(partialPrefix) || name.starts_with(removedPrefix)) discard(path);
        if (!name.starts_with(replacedPrefix)) continue;
        const auto original = parent / name.substr(replacedPrefix.size());
        if (fs::exists(original))
            removeFolder(path);
        else
            fs::rename(path, original);
    }
}

std::vector<fs::path> filesAt(const fs::path& path) {
    if (!fs::is_directory(path)) return {path};
    std::vector<fs::path> files;
    for (const auto& entry : fs::directory_iterator(path))
        if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.'))
            files.push_back(entry.path());
    if (files.empty()) throw InputError({.file = path, .cause = "This folder holds no files"});
    std::ranges::sort(files);
    return files;
}

std::uintmax_t folderSize(const fs::path& folder) {
    std::uintmax_t total = 0;
    std::error_code error;  // a run may be rotating this folder away
    for (fs::recursive_directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
        const auto size = entry->file_size(error);
        if (!error) total += size;
    }
    return total;
}

std::uintmax_t freeSpace(const fs::path& path) {
    auto existing = resolvePath(path);
    std::error_code ignored;
    while (!fs::exists(existing, ignored) && existing.has_relative_path()) existing = existing.parent_path();
    return fs::space(existing, ignored).available;
}

fs::path resolvePath(const fs::path& path, const fs::path& base) {
    auto full = base / path;
    if (!path.empty() && *path.begin() == "~") full = homeFolder() / path.lexically_relative("~");
    full = fs::absolute(full.empty() ? "." : full).lexically_normal();
    return full.has_filename() ? full : full.parent_path();
}

bool isPlainName(const std::string& name) {
    return !name.empty() && name != "." && name != ".." &&
           name.find_first_of(std::string_view("/\\\0", 3)) == std::string::npos;
}

}
