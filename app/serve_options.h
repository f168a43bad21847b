#pragma once

#include "core/serve/server.h"

namespace trainyard::app {

struct ServeOptions {
    serve::ServerOptions server;
    std::string tokenFile;
};

}
