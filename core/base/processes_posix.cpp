#include "core/base/error.h"
#include "core/base/processes.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
extern char** environ;
#endif

#include <array>
#include <format>

namespace trainyard {
namespace {

std::vector<char*> pointersTo(const Strings& texts) {
    std::vector<char*> pointers;
    for (const auto& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
    return pointers;
}

}

std::filesystem::path programFile() {
#ifdef __APPLE__
    std::array<char, 4096> path{};
    std::uint32_t size = path.size();
    _NSGetExecutablePath(path.data(), &size);
    return std::filesystem::canonical(path.data());
#else
    return std::filesystem::read_symlink("/proc/self/exe");
#endif
}

std::string hostName() {
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

std::int64_t processId() { return getpid(); }

bool hasControllingTerminal() {
    const int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (terminal >= 0) close(terminal);
    return terminal >= 0;
}

void reserveStandardStreams() {
    int spare = STDIN_FILENO;  // open takes the lowest number that is free
    while (spare >= 0 && spare <= STDERR_FILENO) spare = open("/dev/null", O_RDWR);
    if (spare >= 0) close(spare);
}

void* libraryFunction(const std::filesystem::path& library, const char* name) {
    void* loaded = dlopen(library.c_str(), RTLD_NOW | RTLD_GLOBAL);
    void* function = loaded ? dlsym(loaded, name) : nullptr;
    if (!function) throw Error({.cause = dlerror()});
    return function;
}

void* pluginFunction(const std::string& plugin, const char* name) {
    const auto file = "lib" + plugin + ".so";
    auto path = programFile().parent_path() / file;
    if (!std::filesystem::exists(path)) path = programFile().parent_path() / "../lib/trainyard" / file;
    return libraryFunction(std::filesystem::exists(path) ? path.string() : file, name);
}

ChildProcess::ChildProcess(const Strings& command, const Strings& variables) {
    std::array<int, 2> ends{};  // a socket, since writing to it can be told not to raise SIGPIPE
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) throw std::system_error(errno, std::generic_category());
    for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    auto arguments = pointersTo(command);
    arguments.push_back(nullptr);
    auto environment = pointersTo(variables);
    for (char** variable = environ; *variable; ++variable) environment.push_back(*variable);
    environment.push_back(nullptr);
    const int code = posix_spawnp(&m_id, arguments[0], &actions, &attributes, arguments.data(), environment.data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    m_socket = ends[0];
    if (code == 0) return;
    close(m_socket);
    throw Error(
        {.cause = std::format("{} could not be started: {}", command[0], std::generic_category().message(code))});
}

ChildProcess::~ChildProcess() {
    shutdown(m_socket, SHUT_WR);
    while (receive(std::chrono::seconds(1))) continue;
    close(m_socket);
    waitpid(m_id, nullptr, 0);
}

void ChildProcess::send(std::string_view text) const {
    while (!text.empty()) {
        const auto sent = ::send(m_socket, text.data(), text.size(), MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR) return;  // the child has exited; receive() reports that
        if (sent > 0) text.remove_prefix(sent);
    }
}

std::optional<Strings> ChildProcess::receive(std::chrono::milliseconds patience) {
    pollfd watched{.fd = m_socket, .events = POLLIN};
    if (poll(&watched, 1, static_cast<int>(patience.count())) <= 0) return Strings();
    std::array<char, 65536> block{};
    const auto size = read(m_socket, block.data(), block.size());
    if (size <= 0) return std::nullopt;
    auto lines = split(m_unfinished.append(block.data(), size), "\n");
    m_unfinished = lines.back();
    lines.pop_back();
    return lines;
}

std::optional<std::string> readInputLine() {
    std::string line;
    for (char byte = 0; read(STDIN_FILENO, &byte, 1) == 1; line += byte)
        if (byte == '\n') return line;
    return std::nullopt;
}

}
