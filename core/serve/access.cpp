#include "core/serve/access.h"

#include "core/base/addresses.h"
#include "core/base/digest.h"
#include "core/base/error.h"

#include <algorithm>
#include <format>

namespace trainyard::serve {
namespace {

// In lower case, and without a port or the brackets around an IPv6 address.
std::string hostNameIn(std::string_view text) {
    auto name = lowerAscii(trimmed(text));
    if (name.starts_with('[')) return name.substr(1, name.find(']') - 1);
    return std::ranges::count(name, ':') == 1 ? name.substr(0, name.find(':')) : name;
}

}

Access::Access(const std::string& host, const std::string& token, const Strings& allowedHosts)
    : m_isLoopback(isLoopbackHost(lowerAscii(host))), m_tokenHash(token.empty() ? "" : sha256(token)),
      m_hostNames{"localhost", hostNameIn(host)} {
    if (!m_isLoopback && token.empty())
        throw InputError({.cause = std::format("Other machines can reach {}, so it needs a token", inQuotes(host)),
                          .remedy = "Put a long random one in TRAINYARD_TOKEN, or in a file for --token-file"});
    if (!std::ranges::all_of(token, [](char each) { return each > ' ' && each <= '~'; }))
        throw InputError({.cause = "The token has a character that a header cannot carry",
                          .remedy = "Use one word of ASCII letters, digits and punctuation"});
    for (const auto& name : allowedHosts) {
        if (name.find_first_of("/*, ") != std::string::npos || name.empty())
            throw InputError(
                {.cause = std::format("--allow-host {} is not a host's name", inQuotes(name)),
                 .remedy = "Give one whole name, such as models.example.org, and repeat the flag for others"});
        m_hostNames.push_back(hostNameIn(name));
    }
}

// An IP address in Host cannot come from DNS rebinding.
bool Access::allowsHost(const std::string& name) const {
    return std::ranges::count(m_hostNames, name) > 0 || (m_isLoopback ? isLoopbackHost(name) : isIpAddress(name));
}

void Access::checkIsNoWebPage(const Request& request) const {
    const auto site = request.header("sec-fetch-site");
    if (request.headers.contains("origin") || (!site.empty() && site != "none"))
        throw Refusal(Status::Forbidden, "web_page",
                      "A web page may not call this server. Call it from the page's own server.");
    if (!request.headers.contains("host")) return;  // as from some health checks, and never from a browser
    if (request.headers.count("host") > 1) throw badRequest("A request may have only one Host header.");
    if (const auto name = hostNameIn(request.header("host")); !allowsHost(name))
        throw Refusal(
            Status::Forbidden, "unknown_host",
            std::format("This server does not answer to the name {}. To allow it, start it with --allow-host.",
                        inQuotes(name)));
}

// Hashes are compared, so that the time tells nothing of the token.
bool Access::hasToken(const Request& request) const {
    constexpr std::string_view scheme = "bearer ";
    const auto given = request.header("authorization");
    return !needsToken() || (lowerAscii(given).starts_with(scheme) &&
                             sha256(trimmed(std::string_view(given).substr(scheme.size()))) == m_tokenHash);
}

void Access::checkToken(const Request& request) const {
    if (!hasToken(request))
        throw Refusal(Status::Unauthorized, "invalid_api_key",
                      "Send the server's token, as Authorization: Bearer TOKEN.");
}

}
