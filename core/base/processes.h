#pragma once

#include "core/base/platform.h"

#include <chrono>
#include <optional>

// Other programs and plugins. Like platform.h, this is written anew for each operating system.
namespace trainyard {

std::filesystem::path programFile();
std::string hostName();
std::int64_t processId();
// Whether this process belongs to a terminal's session, wherever its input and output go.
bool hasControllingTerminal();
// Opens the null device on each standard stream that is closed. Otherwise the next file or pipe to be opened would
// take the stream's place, and receive what is meant for it. Call this first.
void reserveStandardStreams();
// Loads a shared library for good, and looks up a function in it. Throws Error.
void* libraryFunction(const std::filesystem::path& library, const char* name);
// The same for a plugin that lies beside the program or among its libraries.
void* pluginFunction(const std::string& plugin, const char* name);

// A child process with line-based input and output. It has its own process group, so Ctrl-C does not reach it.
class ChildProcess {
public:
    // `variables` are NAME=value, added to ours. Throws Error if there is no such program.
    ChildProcess(const Strings& command, const Strings& variables);
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    // Closes its input, and waits for it to end.
    ~ChildProcess();

    void send(std::string_view text) const;
    // The complete lines that the child writes to stdout and stderr within the timeout. nullopt once both are closed.
    std::optional<Strings> receive(std::chrono::milliseconds patience);

private:
    int m_id = 0;
    int m_socket = -1;
    std::string m_unfinished;
};

// The next line of stdin, or nothing at its end. Unlike std::cin, it holds no lock that the program's exit needs.
std::optional<std::string> readInputLine();

}
