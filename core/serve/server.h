#pragma once

#include "core/base/strings.h"
#include "core/base/watcher.h"
#include "core/serve/limits.h"

#include <atomic>

namespace trainyard {
class LoadedModel;
}

namespace trainyard::serve {

inline constexpr int defaultPort = 8080;

struct ServerOptions {
    std::string host = "127.0.0.1";
    int port = defaultPort;                 // 0 for any that is free
    std::string token;                      // empty for none, which only a loopback host allows
    Strings allowedHosts;                   // further names that clients may know this machine by
    std::optional<double> leastConfidence;  // in place of the model's own
    Limits limits;
};

struct ServerInfo {
    std::string url;
    std::string name;  // of the model, in answers
    Strings routes;    // such as "POST /predict"
    std::string curl;  // a line for a shell. It takes any token from $TRAINYARD_TOKEN
};

// Any thread may read these while the server runs.
struct ServerCounts {
    std::atomic<std::int64_t> answered = 0;
    std::atomic<std::int64_t> refused = 0;  // with a status from 400 to 499, or 503
    std::atomic<std::int64_t> failed = 0;
};

// Throws InputError for options that serveModel would refuse, so that they can be checked before a model is loaded.
void checkServerOptions(const ServerOptions& options);

// Answers requests over HTTP until `stop`, and then finishes those that are under way. The model runs on this thread,
// which has to be the one that loaded it. Nothing is logged. Throws InputError if it cannot listen.
void serveModel(LoadedModel& model, const ServerOptions& options, const std::function<void(const ServerInfo&)>& onReady,
                ServerCounts& counts, const std::stop_token& stop);

}
