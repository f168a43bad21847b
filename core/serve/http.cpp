#include "core/serve/http.h"

#include "core/base/json.h"
#include "core/tasks/finite.h"

namespace trainyard::serve {

std::string Refusal::json() const {
    const auto* type = m_status >= Status::InternalError     ? "server_error"
                       : m_status == Status::TooManyRequests ? "rate_limit_error"
                                                             : "invalid_request_error";
    return jsonText({{"error", {{"message", what()}, {"type", type}, {"code", m_code}}}}, -1);
}

Refusal badRequest(const std::string& message) { return {Status::BadRequest, "invalid_request", message}; }

Refusal serverIsStopping() { return {Status::Unavailable, "stopping", "The server is stopping."}; }

Refusal refusalFor(const std::exception& error) {
    if (const auto* refusal = dynamic_cast<const Refusal*>(&error)) return *refusal;
    if (dynamic_cast<const Stopped*>(&error)) return serverIsStopping();
    auto problem = problemOf(error);
    problem.file.clear();  // a path on this machine is nothing to a client
    problem.line = 0;
    if (dynamic_cast<const InputError*>(&error) && !dynamic_cast<const OutputsNotFinite*>(&error))
        return badRequest(describe(problem));
    return {Status::InternalError, "model_failed", describe(problem)};
}

}
