#pragma once

#include <functional>
#include <map>
#include <stdexcept>
#include <string>

// Requests and responses, apart from the library that carries them.
namespace trainyard::serve {

struct Request {
    std::string method;
    std::string path;
    std::multimap<std::string, std::string> headers;  // by their names in lower case
    std::string body;
    std::function<bool()> isAbandoned;  // whether the client has gone

    // Empty if there is none.
    std::string header(const std::string& name) const {
        const auto found = headers.find(name);
        return found == headers.end() ? "" : found->second;
    }
};

// Sends a part of a body at once. Returns false if the client has gone.
using Sender = std::function<bool(std::string_view)>;

struct Response {
    std::string json;
    std::function<void(const Sender&)> events;  // if set, it writes server-sent events in place of `json`
};

enum class Status {
    BadRequest = 400,
    Unauthorized = 401,
    Forbidden = 403,
    NotFound = 404,
    MethodNotAllowed = 405,
    RequestTimeout = 408,
    LengthRequired = 411,
    TooLarge = 413,
    UnsupportedMediaType = 415,
    TooManyRequests = 429,
    InternalError = 500,
    Unavailable = 503,
};

// Thrown for a request that gets no answer. The message goes to the client, and never into a log.
class Refusal : public std::runtime_error {
public:
    // `code` is a word that programs can go by.
    Refusal(Status status, std::string code, const std::string& message)
        : std::runtime_error(message), m_status(status), m_code(std::move(code)) {}

    Status status() const { return m_status; }
    // {"error": {"message", "type", "code"}}, as OpenAI's clients expect.
    std::string json() const;

    std::string allowedMethod;  // for a 405

private:
    Status m_status;
    std::string m_code;
};

Refusal badRequest(const std::string& message);
Refusal serverIsStopping();
// For any exception. An InputError is the client's fault, unless it is about the model.
Refusal refusalFor(const std::exception& error);

}
