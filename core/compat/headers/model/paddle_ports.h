#include "core/models/paddle_ports.h"
