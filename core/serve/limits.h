#pragma once

#include <chrono>

namespace trainyard::serve {

// What a server takes on. docs/serving.md lists the defaults.
struct Limits {
    std::size_t bodyBytes = 4'000'000;
    std::size_t textBytes = 100'000;  // of one text, or of all messages of a conversation
    std::size_t inputs = 2048;        // in one request, as at OpenAI
    std::size_t connections = 256;
    // What waits for the model or is being answered. One request always fits an empty queue.
    std::size_t queuedInputs = 8192;
    std::size_t queuedBytes = 16'000'000;
    std::size_t queuedChats = 128;

    std::chrono::milliseconds requestTime = std::chrono::seconds(30);     // from its first byte to its last
    std::chrono::milliseconds idleTime = std::chrono::seconds(15);        // of a connection between requests
    std::chrono::milliseconds stallTime = std::chrono::seconds(10);       // in which a client reads or writes nothing
    std::chrono::milliseconds finishingTime = std::chrono::seconds(120);  // for the requests under way at a stop
};

}
