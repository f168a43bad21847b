#include "core/federation/protocol.h"

#include "core/tensor/tensor_data.h"

#include <format>

namespace trainyard::federation {

void checkSiteId(const std::string& site) {
    if (site.empty() || site.size() > 64 || site[0] == '.' || site != safeFileName(site) ||
        site.find_first_of("+#") != std::string::npos)
        throw InputError({.key = "federation.id",
                          .cause = std::format("The site id {} is not valid", inQuotes(site)),
                          .remedy = "Use 1 to 64 letters, digits and . _ -"});
}

void checkShapes(const Shapes& given, const Shapes& expected) {
    const auto fail = [](const std::string& name, const std::string& fault) {
        return InputError({.cause = std::format("The tensor {} {}", name.substr(0, 200), fault),
                           .remedy = "All parties need the same model, LoRA settings and name map"});
    };
    for (const auto& [name, shape] : given) {
        if (!expected.contains(name)) throw fail(name, "is not one of the shared model's");
        if (shape != expected.at(name))
            throw fail(name, std::format("has the shape {}, not {}", shapeText(shape), shapeText(expected.at(name))));
    }
    for (const auto& [name, shape] : expected)
        if (!given.contains(name)) throw fail(name, "is missing");
}

}
