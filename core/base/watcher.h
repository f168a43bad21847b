#pragma once

#include "core/base/error.h"

#include <functional>
#include <stop_token>

namespace trainyard {

struct Progress {
    std::string task;
    std::int64_t done = 0;
    std::int64_t total = 0;  // 0 if it is not known
};

// Lets the caller follow and cancel slow work.
struct Watcher {
    std::stop_token stop;
    std::function<void(const Progress&)> onProgress;

    // Throws Stopped once a stop has been requested.
    void report(const Progress& progress) const {
        if (stop.stop_requested()) throw Stopped();
        if (onProgress) onProgress(progress);
    }
};

}
