#pragma once

#include "core/base/json.h"

#include <initializer_list>
#include <stdexcept>
#include <string_view>

namespace trainyard {

using SortedJson = nlohmann::json;  // the ordered kind takes quadratic time over a vocabulary

// One step as tokenizer.json declares it. The JSON must outlive it.
class DeclaredStep {
public:
    // `kind` is for messages, such as "normalizer". `impliedType` is for older files, which leave a model's type out.
    DeclaredStep(std::string kind, const SortedJson& json, const std::string& impliedType = "");

    const std::string& type() const { return m_type; }
    // Refuses any other option, because ignoring one could change the ids.
    void allowOnly(std::initializer_list<std::string_view> options) const;
    const SortedJson& required(const std::string& option) const;
    std::string text(const std::string& option) const { return required(option).get<std::string>(); }
    template <typename T>
    T get(const std::string& option, const T& fallback) const {
        return valueOr(m_json, option, fallback);
    }

    std::invalid_argument unsupported() const;
    std::invalid_argument unsupported(const std::string& option) const;

private:
    std::string m_kind;
    const SortedJson& m_json;
    std::string m_type;
};

// The steps in their order, with each Sequence opened. `listKey` is where a Sequence holds its steps.
std::vector<DeclaredStep> declaredSteps(const std::string& kind, const SortedJson& json, const std::string& listKey);

// Throws std::invalid_argument unless it is a whole number from 0 that fits.
std::int32_t tokenIdOf(const SortedJson& value);

}
