#pragma once

#include "core/federation/aggregator.h"
#include "core/federation/site_registry.h"

namespace trainyard::federation {

// The coordinator's end of the protocol. It listens for as long as it lives.
class Server {
public:
    // Throws InputError.
    Server(const FederationConfig& settings, SiteRegistry& registry);
    ~Server();

    // Starts serving rounds. Before this call a site can only ask to join.
    void open(std::shared_ptr<Aggregator> aggregator);
    // The port in use. If the address names port 0, the system picks a free one.
    int port() const;

private:
    class Service;
    std::unique_ptr<Service> m_service;
};

}
