#include "app/commands.h"
#include "core/base/files.h"
#include "core/config/config_file.h"
#include "core/federation/agent.h"
#include "core/federation/credentials.h"

#include <condition_variable>
#include <format>

namespace trainyard::app {

Reply coordinateCommand(const Options& options, Terminal& terminal) {
    auto hosting = options;
    hosting.assignments.emplace_back("federation.role=coordinator");
    return trainCommand(hosting, terminal);
}

Reply agentCommand(const Options& options, Terminal& terminal) {
    auto config = options.subject.empty() ? Config() : loadConfig(options.subject);
    for (const auto& assignment : options.assignments) assign(config, assignment);
    const auto folder = resolvePath(options.output.empty() ? "rounds" : options.output);
    const auto agent =
        locatingErrors(config, [&] { return std::make_unique<federation::Agent>(config.federation, folder); });
    terminal.say(std::format("Listening on port {} for {}, and keeping its averages in {}", agent->port(),
                             config.federation.address, folder.string()));
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait(lock, terminal.watcher().stop, [] { return false; });
    throw Stopped();
}

Reply credentialsCommand(const Options& options, Terminal& /*terminal*/) {
    const auto folder = resolvePath(options.output);
    federation::makeCredentials(folder, options.hosts, options.sites);
    if (options.json) return {jsonText({{"output", folder.string()}, {"sites", options.sites}})};
    return {printable(std::format("Keep {} here, and hand each site the folder with its name, and no other.\n"
                                  "Every party sets federation.credentials to its own folder.\n",
                                  (folder / "coordinator").string()))};
}

}
