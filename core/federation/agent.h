#pragma once

#include "core/config/config.h"

#include <memory>

namespace trainyard::federation {

// A site's relay: it listens on federation.agent_address, passes calls on to federation.address with the site's
// credentials, and keeps the averages that it has seen in `folder`. It listens for as long as it lives.
class Agent {
public:
    // Throws InputError.
    Agent(const FederationConfig& settings, const std::filesystem::path& folder);
    ~Agent();

    int port() const;

private:
    class Service;
    std::unique_ptr<Service> m_service;
};

}
