#pragma once

#include "core/federation/roster.h"
#include "core/federation/round_book.h"

namespace trainyard::federation {

// The coordinator's end of the protocol. It listens for as long as it lives.
class Server {
public:
    // Throws InputError.
    Server(const FederationConfig& settings, Roster& roster);
    ~Server();

    // Until now, sites could only apply.
    void open(std::shared_ptr<RoundBook> book);
    // Port 0 in the address takes any that is free.
    int port() const;

private:
    class Service;
    std::unique_ptr<Service> m_service;
};

}
