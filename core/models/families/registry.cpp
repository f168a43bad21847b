#include "core/models/families/registry.h"

#include "core/base/strings.h"

#include <format>
#include <stdexcept>

namespace trainyard {

const std::vector<Family>& allFamilies() {
#define TRAINYARD_CALL_FAMILY(function) function(),
    static const std::vector<Family> families{TRAINYARD_FAMILIES(TRAINYARD_CALL_FAMILY)};
#undef TRAINYARD_CALL_FAMILY
    return families;
}

Activation activationNamed(const std::string& name) {
    if (name == "gelu") return Activation::Gelu;
    if (name == "gelu_new" || name == "gelu_pytorch_tanh") return Activation::GeluTanh;
    if (name == "relu") return Activation::Relu;
    throw std::invalid_argument(std::format("the activation {} is not supported", inQuotes(name)));
}

}
