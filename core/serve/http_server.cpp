#include "core/serve/http_server.h"

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/base/strings.h"

// The default of 5 would have the system drop some connections of a burst, which then wait a second to try again.
#define CPPHTTPLIB_LISTEN_BACKLOG 1024  // NOLINT(cppcoreguidelines-macro-usage): the library's only way to set it
#include <httplib.h>

#include <condition_variable>
#include <format>
#include <future>
#include <list>
#include <set>

namespace trainyard::serve {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr const char* jsonType = "application/json";

bool awaitsReading(socket_t socket, std::chrono::microseconds time) {
    return httplib::detail::select_read(socket, time / 1s, (time % 1s).count()) != 0;
}

// Closing a socket with unread bytes resets the connection, and the client may then lose the response. So what it
// still sends is thrown away for a while.
void lingerAfterRefusal(socket_t socket, Clock::duration most) {
    shutdown(socket, SHUT_WR);
    std::vector<char> ignored(65'536);
    for (const auto end = Clock::now() + most; Clock::now() < end;)
        if (awaitsReading(socket, 10ms) && httplib::detail::read_socket(socket, ignored.data(), ignored.size(), 0) <= 0)
            return;
}

bool asksForRetry(Status status) { return status == Status::TooManyRequests || status == Status::Unavailable; }

void putRefusal(const Refusal& refusal, httplib::Response& response) {
    response.status = static_cast<int>(refusal.status());
    response.set_content(refusal.json(), jsonType);
    if (asksForRetry(refusal.status())) response.set_header("Retry-After", "1");
    if (refusal.status() == Status::Unauthorized) response.set_header("WWW-Authenticate", "Bearer");
    if (!refusal.allowedMethod.empty()) response.set_header("Allow", refusal.allowedMethod);
}

void putResponse(Response answer, httplib::Response& response) {
    response.status = httplib::OK_200;
    if (!answer.events) return response.set_content(std::move(answer.json), jsonType);
    response.set_header("Cache-Control", "no-cache");
    response.set_chunked_content_provider(
        "text/event-stream", [events = std::move(answer.events)](std::size_t /*offset*/, httplib::DataSink& sink) {
            events([&](std::string_view part) { return sink.write(part.data(), part.size()); });
            sink.done();
            return true;
        });
}

Request requestOf(const httplib::Request& given) {
    Request request{.method = given.method, .path = given.path, .isAbandoned = given.is_connection_closed};
    for (const auto& [name, value] : given.headers) request.headers.emplace(lowerAscii(name), value);
    return request;
}

// Starts a thread for each connection. The library's pools either start all theirs at once, or may leave a connection
// waiting behind others that are idle.
class ConnectionThreads final : public httplib::TaskQueue {
public:
    explicit ConnectionThreads(std::size_t most) : m_most(most) {}

    bool enqueue(std::function<void()> serve) override {
        std::erase_if(m_threads, [](const auto& each) { return each.wait_for(0s) == std::future_status::ready; });
        if (m_threads.size() >= m_most) return false;
        try {
            m_threads.push_back(std::async(std::launch::async, std::move(serve)));
            return true;
        } catch (const std::system_error&) {
            return false;  // the system allows no more threads, and the library closes this connection
        }
    }

    void shutdown() override { m_threads.clear(); }

private:
    std::size_t m_most;
    std::list<std::future<void>> m_threads;  // destroying one waits for its thread
};

}

// The library parses, routes and writes. The loop over a connection's requests is ours, since the library's has no
// deadline for a whole request, no answer for a connection too many, and stays open after a malformed request.
class HttpServer::Listener final : public httplib::Server {
public:
    Listener(const Limits& limits, HttpHandlers handlers) : m_limits(limits), m_handlers(std::move(handlers)) {
        // Those beyond the limit get a thread too, to be turned away. Any more are closed unanswered.
        new_task_queue = [most = limits.connections + 256] { return new ConnectionThreads(most); };
        // The default is SO_REUSEPORT, with which a second server would silently take half of the requests.
        set_socket_options([](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
        set_tcp_nodelay(true);
        set_payload_max_length(limits.bodyBytes);
        set_read_timeout(limits.stallTime);
        set_write_timeout(limits.stallTime);
        set_keep_alive_timeout(limits.idleTime);
        set_keep_alive_max_count(INT_MAX);
        addHandlers();
    }

    void start() {
        m_thread = std::thread([this] { listen_after_bind(); });
        wait_until_ready();
    }

    void refuseNewRequests() {
        const std::scoped_lock lock(m_mutex);
        m_isStopping = true;
    }

    bool isIdle() const {
        const std::scoped_lock lock(m_mutex);
        return m_activeRequests == 0;
    }

    void close() {
        refuseNewRequests();
        {
            std::unique_lock lock(m_mutex);
            m_requestEnded.wait_for(lock, 1s, [this] { return m_activeRequests == 0; });
            m_isClosed = true;
            for (const auto socket : m_sockets) httplib::detail::shutdown_socket(socket);
        }
        stop();
        m_thread.join();
    }

private:
    // A connection has its thread to itself, and the library calls the handlers on it.
    struct Exchange {
        Clock::time_point start;
        httplib::Request* request = nullptr;  // once its head has been read
        bool wasRefused = false;
    };
    static Exchange& exchange() {
        thread_local Exchange current;
        return current;
    }

    void addHandlers() {
        // A client that asks first is spared sending a body that would be refused.
        set_expect_100_continue_handler([this](const httplib::Request& request, httplib::Response& response) {
            return attempt(response, [&] { admit(request); }) ? int{httplib::Continue_100} : response.status;
        });
        set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
            const bool needsBody = request.method == "POST";
            const bool goesOn = attempt(response, [&] {
                admit(request);
                if (!needsBody) putResponse(m_handlers.answer(requestOf(request)), response);
            });
            return goesOn && needsBody ? HandlerResponse::Unhandled : HandlerResponse::Handled;
        });
        Post(".*",
             [this](const httplib::Request& given, httplib::Response& response, const httplib::ContentReader& read) {
                 auto request = requestOf(given);
                 const auto append = [&](const char* bytes, std::size_t count) {
                     request.body.append(bytes, count);
                     return true;
                 };
                 if (read(append)) attempt(response, [&] { putResponse(m_handlers.answer(request), response); });
             });
        set_error_handler([this](const httplib::Request& /*request*/, httplib::Response& response) {
            if (!response.body.empty()) return HandlerResponse::Unhandled;
            response.headers.erase("Content-Type");
            putRefusal(refusalOfLibrary(response.status), response);
            return HandlerResponse::Unhandled;
        });
        set_post_routing_handler([this](const httplib::Request& /*request*/, httplib::Response& response) {
            exchange().wasRefused = response.status >= httplib::BadRequest_400;
            if (exchange().wasRefused) {
                // Mark the body as read, or the library would wait for the rest of it.
                if (exchange().request) exchange().request->body_consumed_ = true;
                // For some of its own refusals, it leaves the length at 0.
                response.headers.erase("Content-Length");
                response.set_header("Content-Length", std::to_string(response.body.size()));
            }
            m_handlers.onResponse(response.status);
        });
    }

    template <typename Work>
    static bool attempt(httplib::Response& response, const Work& work) {
        try {
            work();
            return true;
        } catch (const std::exception& error) {
            putRefusal(refusalFor(error), response);
            return false;
        }
    }

    Refusal bodyIsTooLarge() const {
        return {Status::TooLarge, "body_too_large",
                std::format("A request's body may have up to {} bytes. Send fewer texts at a time.",
                            formatCount(static_cast<std::int64_t>(m_limits.bodyBytes)))};
    }

    Refusal refusalOfLibrary(int status) const {
        if (status == httplib::PayloadTooLarge_413) return bodyIsTooLarge();
        if (Clock::now() - exchange().start >= std::min(m_limits.requestTime, m_limits.stallTime))
            return {Status::RequestTimeout, "too_slow", "The request did not arrive in time."};
        return badRequest("This is not a whole HTTP request, or a header is malformed or too long.");
    }

    void admit(const httplib::Request& request) const {
        m_handlers.admit(requestOf(request));
        if (request.get_header_value_u64("Content-Length") > m_limits.bodyBytes) throw bodyIsTooLarge();
        if (request.method != "POST") return;
        if (!request.has_header("Content-Length") && !request.has_header("Transfer-Encoding"))
            throw Refusal(Status::LengthRequired, "no_body",
                          "The request needs a body of JSON, with its Content-Length.");
        if (request.is_multipart_form_data() || request.get_header_value("Content-Encoding", "identity") != "identity")
            throw Refusal(Status::UnsupportedMediaType, "not_json",
                          "The body has to be plain JSON, and no form or compressed.");
    }

    // For when the request is not even read.
    void refuseConnection(socket_t socket, const Refusal& refusal) const {
        const auto body = refusal.json();
        const auto status = static_cast<int>(refusal.status());
        const auto text = std::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nRetry-After: 1\r\n"
                                      "Connection: close\r\n\r\n{}",
                                      status, httplib::status_message(status), jsonType, body.size(), body);
        m_handlers.onResponse(status);
        httplib::detail::send_socket(socket, text.data(), text.size(), 0);
        lingerAfterRefusal(socket, 100ms);
    }

    bool process_and_close_socket(socket_t socket) override {
        std::unique_lock lock(m_mutex);
        const bool isClosed = m_isClosed;
        const bool hasRoom = !isClosed && m_sockets.size() < m_limits.connections;
        if (hasRoom) m_sockets.insert(socket);
        lock.unlock();
        if (hasRoom)
            serveRequests(socket);
        else if (!isClosed)
            refuseConnection(socket, {Status::TooManyRequests, "too_many_connections",
                                      std::format("The server has its {} open. Try again soon.",
                                                  countOf(m_limits.connections, "connection"))});
        lock.lock();
        m_sockets.erase(socket);
        httplib::detail::close_socket(socket);
        return true;
    }

    void serveRequests(socket_t socket) {
        while (awaitsReading(socket, m_limits.idleTime) && httplib::detail::is_socket_alive(socket)) {
            if (!beginRequest()) return refuseConnection(socket, serverIsStopping());
            const bool staysOpen = serveRequest(socket);
            endRequest();
            if (exchange().wasRefused) return lingerAfterRefusal(socket, 2s);
            if (!staysOpen) return;
        }
    }

    bool serveRequest(socket_t socket) {
        exchange() = {.start = Clock::now()};
        httplib::detail::SocketStream stream(socket, read_timeout_sec_, read_timeout_usec_, write_timeout_sec_,
                                             write_timeout_usec_, m_limits.requestTime.count(), exchange().start);
        const auto onHead = [](httplib::Request& request) {
            request.ranges.clear();  // an answer is always whole
            exchange().request = &request;
        };
        try {
            // The stream may have buffered a pipelined request, which would be lost. Closing makes the client resend
            // it.
            bool isLast = false;
            return process_request(stream, "", 0, "", 0, false, isLast, onHead) && !isLast && !stream.is_readable();
        } catch (const std::exception&) {
            return false;  // as for want of memory in the middle of a response
        }
    }

    bool beginRequest() {
        const std::scoped_lock lock(m_mutex);
        if (!m_isStopping) ++m_activeRequests;
        return !m_isStopping;
    }

    void endRequest() {
        const std::scoped_lock lock(m_mutex);
        --m_activeRequests;
        m_requestEnded.notify_all();
    }

    Limits m_limits;
    HttpHandlers m_handlers;
    std::thread m_thread;
    mutable std::mutex m_mutex;
    std::condition_variable m_requestEnded;
    std::set<socket_t> m_sockets;
    std::size_t m_activeRequests = 0;
    bool m_isStopping = false;
    bool m_isClosed = false;
};

HttpServer::HttpServer(const std::string& host, int port, const Limits& limits, HttpHandlers handlers)
    : m_listener(std::make_unique<Listener>(limits, std::move(handlers))) {
    errno = 0;
    m_port = port == 0 ? m_listener->bind_to_any_port(host) : m_listener->bind_to_port(host, port) ? port : -1;
    if (m_port < 0) {
        const int reason = errno;
        const bool isAboutPort = reason == EADDRINUSE || reason == EACCES;
        throw InputError(
            {.cause = std::format("Trainyard cannot listen on port {} of {}: {}", port, inQuotes(host),
                                  reason == EADDRINUSE ? "another program is using it"
                                  : reason == EACCES   ? "that port needs more rights"
                                                       : "that is no address of this machine"),
             .remedy = isAboutPort ? "Choose another port" : "Use 127.0.0.1, or 0.0.0.0 for all its addresses"});
    }
    m_listener->start();
}

HttpServer::~HttpServer() { m_listener->close(); }

void HttpServer::refuseNewRequests() { m_listener->refuseNewRequests(); }

bool HttpServer::isIdle() const { return m_listener->isIdle(); }

}
