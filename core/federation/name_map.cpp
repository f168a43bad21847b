#include "core/federation/name_map.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/strings.h"
#include "name_maps.h"

#include <format>
#include <set>

namespace trainyard::federation {
namespace {

constexpr int nameMapFormat = 1;
constexpr std::string_view layerMark = "{N}";

Json readMap(const std::string& source) {
    for (const auto& [name, contents] : builtInNameMaps)
        if (name == source + ".json") return Json::parse(contents);
    if (!std::filesystem::exists(source))
        throw InputError({.key = "federation.name_map",
                          .cause = std::format("There is no name map {}", inQuotes(source)),
                          .remedy = "Use none, mindspore, megatron or a file"});
    return readVersionedJson(source, nameMapFormat);
}

// What stands for the layer's number, if the name fits the pattern.
std::optional<std::string> layerIn(const std::string& name, const std::string& pattern) {
    const auto mark = pattern.find(layerMark);
    if (mark == std::string::npos) return name == pattern ? std::optional("") : std::nullopt;
    const auto end = name.find_first_not_of("0123456789", mark);
    const auto number = end > mark && mark < name.size() ? name.substr(mark, end - mark) : "";
    return !number.empty() && replaced(pattern, layerMark, number) == name ? std::optional(number) : std::nullopt;
}

TensorData transposed(const std::string& name, const TensorData& tensor) {
    if (tensor.shape.size() != 2)
        throw InputError({.cause = std::format("The name map transposes {}, which has the shape {}", name,
                                               shapeText(tensor.shape))});
    const auto rows = tensor.shape[0];
    const auto columns = tensor.shape[1];
    const auto values = toFloats(tensor);
    std::vector<float> turned(values.size());
    for (std::int64_t row = 0; row < rows; ++row)
        for (std::int64_t column = 0; column < columns; ++column)
            turned[column * rows + row] = values[row * columns + column];
    return makeTensor({columns, rows}, std::move(turned));
}

}

NameMap::NameMap(const std::string& source) {
    if (source == "none" || source.empty()) return;
    const auto refuse = [&](const std::string& cause) { return InputError({.file = source, .cause = cause}); };
    try {
        const auto map = readMap(source);
        for (const auto& pair : map.at("pairs"))
            m_pairs.push_back({pair.at("ours"), pair.at("theirs"), valueOr(pair, "transpose", false)});
    } catch (const Json::exception& error) {
        throw refuse(std::string("This is not a name map: ") + error.what());
    }
    std::set<std::string> ours;
    std::set<std::string> theirs;
    for (const auto& pair : m_pairs)
        if (!ours.insert(pair.ours).second || !theirs.insert(pair.theirs).second ||
            split(pair.ours, layerMark).size() != split(pair.theirs, layerMark).size())
            throw refuse(std::format("The pair of {} and {} is not one to one", pair.ours, pair.theirs));
}

NamedTensors NameMap::mapped(const NamedTensors& tensors, std::string Pair::* from, std::string Pair::* to) const {
    NamedTensors result;
    for (const auto& [name, tensor] : tensors) {
        const auto pair =
            std::ranges::find_if(m_pairs, [&](const Pair& each) { return layerIn(name, each.*from).has_value(); });
        const bool listed = pair != m_pairs.end();
        const auto other = listed ? replaced((*pair).*to, layerMark, *layerIn(name, (*pair).*from)) : name;
        if (!result.emplace(other, listed && pair->transposed ? transposed(name, tensor) : tensor).second)
            throw InputError({.cause = std::format("The name map gives two tensors the name {}", other)});
    }
    return result;
}

}
