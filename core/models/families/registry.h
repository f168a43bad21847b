#pragma once

#include "core/models/families.h"

// A family is a line here, and a file in this folder that defines the function that the line names.
// clang-format off
#define TRAINYARD_FAMILIES(FAMILY) \
    FAMILY(bertFamily)             \
    FAMILY(ernieFamily)            \
    FAMILY(distilbertFamily)       \
    FAMILY(robertaFamily)          \
    FAMILY(xlmRobertaFamily)
// clang-format on

namespace trainyard {

#define TRAINYARD_DECLARE_FAMILY(function) Family function();
TRAINYARD_FAMILIES(TRAINYARD_DECLARE_FAMILY)
#undef TRAINYARD_DECLARE_FAMILY

const std::vector<Family>& allFamilies();

// From its name in a config.json. Throws std::invalid_argument if it is not supported.
Activation activationNamed(const std::string& name);

}
