#pragma once

#include "core/serve/http.h"
#include "core/serve/limits.h"

#include <memory>

namespace trainyard::serve {

// Each is called on a connection's thread. The first two may throw Refusal, or anything else for refusalFor.
struct HttpHandlers {
    std::function<void(const Request&)> admit;  // before the body is read
    std::function<Response(const Request&)> answer;
    std::function<void(int status)> onResponse;
};

// Speaks HTTP/1.1 with a thread for each connection, and keeps the limits on bodies, connections and times.
class HttpServer {
public:
    // Starts to listen. Port 0 takes any that is free. Throws InputError if it cannot.
    HttpServer(const std::string& host, int port, const Limits& limits, HttpHandlers handlers);
    HttpServer(const HttpServer&) = delete;
    HttpServer& operator=(const HttpServer&) = delete;
    // Gives the responses that are under way a moment, and then cuts all connections. No handler may wait for long.
    ~HttpServer();

    int port() const { return m_port; }
    // From now on, a request that has not started to arrive gets a 503. It may be called on any thread.
    void refuseNewRequests();
    // Whether no request is being read or answered.
    bool isIdle() const;

private:
    class Listener;

    std::unique_ptr<Listener> m_listener;
    int m_port = 0;
};

}
