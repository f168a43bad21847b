#include "core/text/declared_step.h"

#include "core/base/strings.h"

#include <algorithm>
#include <format>
#include <limits>

namespace trainyard {

DeclaredStep::DeclaredStep(std::string kind, const SortedJson& json, const std::string& impliedType)
    : m_kind(std::move(kind)), m_json(json), m_type(valueOr(json, "type", impliedType)) {
    if (m_type.empty()) throw std::invalid_argument(std::format("its {} has no type", m_kind));
}

void DeclaredStep::allowOnly(std::initializer_list<std::string_view> options) const {
    for (const auto& [option, value] : m_json.items())
        if (option != "type" && !value.is_null() && std::ranges::count(options, option) == 0) throw unsupported(option);
}

const SortedJson& DeclaredStep::required(const std::string& option) const {
    const auto found = m_json.find(option);
    if (found == m_json.end() || found->is_null())
        throw std::invalid_argument(std::format("its {} {} lacks {}", m_type, m_kind, option));
    return *found;
}

std::invalid_argument DeclaredStep::unsupported() const {
    return std::invalid_argument(std::format("its {} {} is not supported", m_kind, inQuotes(m_type)));
}

std::invalid_argument DeclaredStep::unsupported(const std::string& option) const {
    const auto value = valueOr(m_json, option, SortedJson());
    const auto shown = value.is_string() ? value.get<std::string>() : value.dump();
    return std::invalid_argument(
        std::format("its {} {} sets {} to {}, which is not supported", m_type, m_kind, option, inQuotes(shown)));
}

std::vector<DeclaredStep> declaredSteps(const std::string& kind, const SortedJson& json, const std::string& listKey) {
    if (json.is_null()) return {};
    const DeclaredStep step(kind, json);
    if (step.type() != "Sequence") return {step};
    step.allowOnly({listKey});
    std::vector<DeclaredStep> steps;
    for (const auto& child : step.required(listKey))
        for (const auto& each : declaredSteps(kind, child, listKey)) steps.push_back(each);
    return steps;
}

std::int32_t tokenIdOf(const SortedJson& value) {
    if (!value.is_number_integer()) throw std::invalid_argument("a token's id is not a whole number");
    if (value.get<double>() < 0) throw std::invalid_argument("a token has a negative id");
    if (value.get<double>() > std::numeric_limits<std::int32_t>::max())
        throw std::invalid_argument("a token's id is too large");
    return value.get<std::int32_t>();
}

}
