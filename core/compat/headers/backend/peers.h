#include "core/comm/peers.h"
