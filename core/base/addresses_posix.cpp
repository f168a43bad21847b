#include "core/base/addresses.h"

#include <arpa/inet.h>

namespace trainyard {

bool isIpAddress(const std::string& host) {
    in6_addr address{};
    return inet_pton(AF_INET, host.c_str(), &address) == 1 || inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

bool isLoopbackHost(const std::string& host) {
    return host == "localhost" || host == "::1" || (host.starts_with("127.") && isIpAddress(host));
}

}
