#pragma once

#include <string>

// A host here has no port, and an IPv6 address no brackets.
namespace trainyard {

bool isIpAddress(const std::string& host);
// Whether it is localhost, or an address that only this machine can reach.
bool isLoopbackHost(const std::string& host);

}
