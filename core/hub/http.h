#pragma once

#include "core/base/watcher.h"

#include <map>

namespace trainyard {

struct HttpRequest {
    std::string url;
    std::string bearerToken;  // goes to the first host only
    std::int64_t fromByte = 0;
    // Receives the body of a successful response. Without it, only the headers are asked for.
    std::function<void(std::string_view)> onBody;
};

struct HttpResponse {
    long status = 0;
    std::string failure;                         // empty unless the transfer itself went wrong
    std::map<std::string, std::string> headers;  // by lower-case name, over all redirects; the latest wins
    bool connected = false;
    bool cannotResume = false;  // the server ignored fromByte, and no body was passed on
};

// Follows redirects. Throws Stopped, or whatever onBody throws.
HttpResponse send(const HttpRequest& request, const std::stop_token& stop);

}
