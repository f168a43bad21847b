#pragma once

#include "core/base/strings.h"
#include "core/serve/http.h"

namespace trainyard::serve {

// Who may call a server. The checks throw Refusal.
class Access {
public:
    // `host` is the address that it listens on. Throws InputError if that is not loopback and there is no token.
    Access(const std::string& host, const std::string& token, const Strings& allowedHosts);

    // Refuses what a web page sends. A browser names the page in Origin or Sec-Fetch-Site, and a page that has pointed
    // its own name at this machine, as in DNS rebinding, still has that name in Host.
    void checkIsNoWebPage(const Request& request) const;
    bool needsToken() const { return !m_tokenHash.empty(); }
    // True for any request if none is needed.
    bool hasToken(const Request& request) const;
    void checkToken(const Request& request) const;

private:
    bool allowsHost(const std::string& name) const;

    bool m_isLoopback;
    std::string m_tokenHash;
    Strings m_hostNames;
};

}
