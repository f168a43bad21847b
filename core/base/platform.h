#pragma once

#include "core/base/strings.h"

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

// All that is specific to the operating system.
namespace trainyard {

// A file open for writing. Every failure is an Error with the path and the cause.
class OutputFile {
public:
    enum class Mode { Replace, Append };

    explicit OutputFile(std::filesystem::path path, Mode mode = Mode::Replace);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    void write(std::string_view bytes);
    void sync();
    // Locks the file until this object is destroyed or the process ends. False if the lock is already held.
    bool tryLock();

private:
    std::filesystem::path m_path;
    int m_descriptor;
};

bool isLocked(const std::filesystem::path& file);
// Whether it exists, and this user may write to it.
bool isWritable(const std::filesystem::path& path);

struct MappedFile {
    std::string_view bytes;
    std::shared_ptr<const void> owner;
};

// Throws InputError.
MappedFile mapFile(const std::filesystem::path& file);
// If `part.owner` is from mapFile, these bytes stop counting as resident until they are read again. Else does nothing.
void releaseMappedPages(const MappedFile& part);

// Another path to a folder, in ASCII. It holds only in this process, until that ends.
std::filesystem::path asciiAliasOf(const std::filesystem::path& folder);
void syncFolder(const std::filesystem::path& folder);
// Swaps two paths in one step. False where the file system cannot.
bool exchangePaths(const std::filesystem::path& first, const std::filesystem::path& second);

// Empty if it is not set.
std::string environmentVariable(const char* name);
std::filesystem::path homeFolder();
std::filesystem::path userCacheFolder();
std::filesystem::path userConfigFolder();
std::filesystem::path userDataFolder();
// The file of certificate authorities that the system trusts. Empty if none is found.
std::string systemCertificateFile();
// The local time, in a format of strftime.
std::string localTime(const char* format);

std::string processorName();
// Physical cores that this process may use.
Strings usableCoreNames();
inline int usableCores() { return static_cast<int>(usableCoreNames().size()); }
// The memory that this process could still allocate, within its own limits and those of its container.
std::uintmax_t availableMemoryBytes();
std::uintmax_t peakMemoryBytes();
// Zeroed memory whose pages are allocated only when written to, and are returned to the system when it is freed.
std::shared_ptr<char> zeroedPages(std::size_t bytes);
// Keeps freed blocks for reuse. Otherwise each training step pays page faults for all its activations.
void keepFreedMemory();
// Gives threads that start from now on no heaps of their own, each of which would keep the most that it ever held.
void shareOneHeap();
// Gives the pages of freed memory back to the system.
void returnFreedMemory();

// Columns of the terminal on stderr, or 0 if that is not a terminal.
int terminalWidth();
bool inputIsTerminal();
bool outputIsTerminal();
// The next byte of stdin, or nothing at its end. Throws Stopped if asked to stop while it waits.
std::optional<char> readInputByte(const std::stop_token& stop);
bool hasDisplay();
// Calls `handler` on a thread of its own for each SIGINT, SIGTERM, SIGHUP or SIGUSR1, which mpirun passes on.
void onStopSignal(std::function<void()> handler);

}
