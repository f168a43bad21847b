#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/base/platform.h"
#include "core/base/strings.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __linux__
#include <malloc.h>
#include <sched.h>
#endif

#include <array>
#include <csignal>
#include <ctime>
#include <format>
#include <fstream>
#include <set>
#include <thread>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

// Its type tells a mapped file's owner from any other.
struct Unmapper {
    std::size_t size = 0;

    void operator()(void* start) const { munmap(start, size); }
};

[[noreturn]] void failWriting(const fs::path& path) {
    const int code = errno;
    const bool full = code == ENOSPC || code == EDQUOT || code == EFBIG;
    throw Error({.file = path,
                 .cause = "Could not write: " + std::generic_category().message(code),
                 .remedy = full ? "Free some space there" : "Check that the folder exists and may be written to"});
}

struct flock wholeFileLock() {
    struct flock lock{};
    lock.l_type = F_WRLCK;
    lock.l_whence = SEEK_SET;
    return lock;
}

fs::path xdgFolder(const char* variable, const char* belowHome) {
    const auto set = environmentVariable(variable);
    return set.empty() ? homeFolder() / belowHome : fs::path(set);
}

std::string firstLine(const std::string& file) {
    std::string line;
    std::getline(std::ifstream(file), line);
    return line;
}

std::array<int, 2> signalPipe{};

}

OutputFile::OutputFile(fs::path path, Mode mode)
    : m_path(std::move(path)),
      m_descriptor(
          open(m_path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (mode == Mode::Append ? O_APPEND : O_TRUNC), 0666)) {
    if (m_descriptor < 0) failWriting(m_path);
}

OutputFile::~OutputFile() { close(m_descriptor); }

void OutputFile::write(std::string_view bytes) {
    while (!bytes.empty()) {
        const auto written = ::write(m_descriptor, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR) failWriting(m_path);
        if (written > 0) bytes.remove_prefix(written);
    }
}

void OutputFile::sync() {
    if (fsync(m_descriptor) != 0 && errno != EINVAL) failWriting(m_path);  // pipes and devices have nothing to sync
}

bool OutputFile::tryLock() {
    auto lock = wholeFileLock();
    if (fcntl(m_descriptor, F_OFD_SETLK, &lock) == 0) return true;
    if (errno != EAGAIN && errno != EACCES) failWriting(m_path);
    return false;
}

bool isWritable(const fs::path& path) { return ::access(path.c_str(), W_OK) == 0; }

bool isLocked(const fs::path& file) {
    const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return false;
    auto lock = wholeFileLock();
    const bool locked = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(descriptor);
    return locked;
}

MappedFile mapFile(const fs::path& file) {
    const auto fail = [&](const std::string& cause) { throw InputError({.file = file, .cause = cause}); };
    std::error_code error;
    if (!fs::is_regular_file(file, error)) fail(error ? "Could not read: " + error.message() : "This is not a file");
    const auto size = fs::file_size(file);
    if (size == 0) return {};
    const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
    void* memory = descriptor < 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    const int code = errno;
    if (descriptor >= 0) close(descriptor);
    if (memory == MAP_FAILED) fail("Could not read: " + std::generic_category().message(code));
    return {.bytes = {static_cast<const char*>(memory), size}, .owner = std::shared_ptr<void>(memory, Unmapper{size})};
}

void releaseMappedPages(const MappedFile& part) {
    if (!std::get_deleter<Unmapper>(part.owner) || part.bytes.empty()) return;
    // The mapping is read-only, so a neighbour that shares the first or last page loses nothing.
    const auto intoPage = reinterpret_cast<std::uintptr_t>(part.bytes.data()) % sysconf(_SC_PAGESIZE);
    madvise(const_cast<char*>(part.bytes.data()) - intoPage, part.bytes.size() + intoPage, MADV_DONTNEED);
}

fs::path asciiAliasOf(const fs::path& folder) {
    return std::format("/proc/self/fd/{}", open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

void syncFolder(const fs::path& folder) {
    const int descriptor = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return;
    fsync(descriptor);  // some file systems refuse this for folders, and then there is no more to be done
    close(descriptor);
}

bool exchangePaths([[maybe_unused]] const fs::path& first, [[maybe_unused]] const fs::path& second) {
#ifdef __linux__
    return renameat2(AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(), RENAME_EXCHANGE) == 0;
#else
    return false;
#endif
}

std::string environmentVariable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

fs::path homeFolder() {
    const auto home = environmentVariable("HOME");
    return home.empty() ? fs::temp_directory_path() : fs::path(home);
}

fs::path userCacheFolder() { return xdgFolder("XDG_CACHE_HOME", ".cache"); }

fs::path userConfigFolder() { return xdgFolder("XDG_CONFIG_HOME", ".config"); }

fs::path userDataFolder() { return xdgFolder("XDG_DATA_HOME", ".local/share"); }

std::string systemCertificateFile() {
    for (const char* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                             "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"})
        if (access(file, R_OK) == 0) return file;
    return "";
}

std::string localTime(const char* format) {
    const auto now = std::time(nullptr);
    std::tm parts{};
    localtime_r(&now, &parts);
    std::array<char, 64> text{};
    return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

std::string processorName() {
    std::ifstream info("/proc/cpuinfo");
    for (std::string line; std::getline(info, line);)
        if (line.starts_with("model name")) return std::string(trimmed(line.substr(line.find(':') + 1)));
    return "unknown";
}

Strings usableCoreNames() {
    std::set<std::string> cores;
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
            if (!CPU_ISSET(cpu, &allowed)) continue;
            const auto siblings =
                firstLine(std::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu));
            cores.insert(siblings.empty() ? std::to_string(cpu) : siblings);
        }
    }
#endif
    return cores.empty() ? Strings(std::max(1U, std::thread::hardware_concurrency()))
                         : Strings(cores.begin(), cores.end());
}

std::uintmax_t availableMemoryBytes() {
    constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();
    const auto kilobytes = [](const char* file, std::string_view key) -> std::int64_t {
        std::ifstream lines(file);
        for (std::string line; std::getline(lines, line);)
            if (line.starts_with(key))
                return 1024 * parseInteger(replaced(line.substr(key.size()), "kB", "")).value_or(0);
        return 0;
    };
    auto room = kilobytes("/proc/meminfo", "MemAvailable:") + kilobytes("/proc/meminfo", "SwapFree:");
    if (room == 0) room = unlimited;
    const auto held = kilobytes("/proc/self/status", "RssAnon:");
    for (fs::path group = split(firstLine("/proc/self/cgroup"), "::").back(); group.is_absolute();
         group = group.parent_path()) {
        const auto limit = parseInteger(firstLine("/sys/fs/cgroup" + (group / "memory.max").string()));
        room = std::min(room, limit.value_or(unlimited) - held);
        if (!group.has_relative_path()) break;
    }
    if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        room = std::min(room, static_cast<std::int64_t>(limit.rlim_cur) - kilobytes("/proc/self/status", "VmSize:"));
    return std::max<std::int64_t>(0, room);
}

std::uintmax_t peakMemoryBytes() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
    return usage.ru_maxrss;
#else
    return usage.ru_maxrss * 1024;
#endif
}

std::shared_ptr<char> zeroedPages(std::size_t bytes) {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    return {static_cast<char*>(memory), [bytes](char* start) { munmap(start, bytes); }};
}

void keepFreedMemory() {
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
#endif
}

void shareOneHeap() {
#ifdef __GLIBC__
    mallopt(M_ARENA_MAX, 1);
#endif
}

void returnFreedMemory() {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

int terminalWidth() {
    if (isatty(STDERR_FILENO) == 0 || environmentVariable("TERM") == "dumb") return 0;
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

bool inputIsTerminal() { return isatty(STDIN_FILENO) != 0; }

bool outputIsTerminal() { return isatty(STDOUT_FILENO) != 0; }

std::optional<char> readInputByte(const std::stop_token& stop) {
    constexpr int milliseconds = 100;
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
    while (!stop.stop_requested()) {
        if (poll(&input, 1, milliseconds) <= 0) continue;
        char byte = 0;
        const auto count = read(STDIN_FILENO, &byte, 1);
        if (count == 1) return byte;
        if (count == 0 || (errno != EINTR && errno != EAGAIN)) return std::nullopt;
    }
    throw Stopped();
}

bool hasDisplay() {
#ifdef __APPLE__
    return true;
#else
    return !(environmentVariable("DISPLAY") + environmentVariable("WAYLAND_DISPLAY") +
             environmentVariable("QT_QPA_PLATFORM"))
                .empty();
#endif
}

void onStopSignal(std::function<void()> handler) {
    if (pipe(signalPipe.data()) != 0) return;
    std::thread([handler = std::move(handler)] {
        for (char byte = 0; read(signalPipe[0], &byte, 1) == 1;) handler();
    }).detach();
    const auto notify = [](int) { [[maybe_unused]] const auto written = write(signalPipe[1], "", 1); };
    std::signal(SIGINT, notify);
    std::signal(SIGTERM, notify);
    std::signal(SIGUSR1, notify);
    if (std::signal(SIGHUP, notify) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
    // Make a closed pipe or a file size limit an error that we can report, instead of a fatal signal.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
}

}
