#include "core/erniekit/section.h"

#include "core/base/numbers.h"

#include <unicode/unistr.h>

#include <format>

namespace trainyard::erniekit {
namespace {

const Json nothing;

void collectUnread(const Json& json, const std::string& path, const Section::Ledger& ledger, Strings& unread) {
    if (!json.is_structured() || std::ranges::count(ledger.withoutEffect, path) > 0) return;
    for (const auto& [key, value] : json.items()) {
        const auto own = path.empty() ? key : std::format("{}.{}", path, key);
        if (ledger.read.contains(own))
            collectUnread(value, own, ledger, unread);
        else if (!value.is_null())
            unread.push_back(own);
    }
}

}

void replaceNone(Json& value) {
    if (value == "None") value = nullptr;
    if (!value.is_structured()) return;
    for (auto& each : value) replaceNone(each);
    const auto separator = value.find("split_char");
    if (separator == value.end() || !separator->is_string()) return;
    const auto digits = separator->get<std::string>();
    if (digits.empty() || digits.size() > 6 || digits.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos)
        return;
    std::string character;
    *separator = icu::UnicodeString(UChar32{std::stoi(digits, nullptr, 16)}).toUTF8String(character);
}

const Json& Section::valueOf(const std::string& key) const {
    m_ledger.read.insert(pathOf(key));
    return m_json.contains(key) && m_json[key] != Json("") ? m_json[key] : nothing;
}

bool Section::has(const std::string& key) const { return !valueOf(key).is_null(); }

std::string Section::text(const std::string& key, const std::string& fallback) const {
    if (has(key) && !valueOf(key).is_string()) throw refusal(key, "is not text", "Put it in quotes");
    return has(key) ? valueOf(key).get<std::string>() : fallback;
}

double Section::number(const std::string& key, double fallback) const {
    const auto& value = valueOf(key);
    if (value.is_null()) return fallback;
    if (value.is_number()) return value;
    if (const auto parsed = value.is_string() ? parseNumber(value.get<std::string>()) : std::nullopt) return *parsed;
    throw refusal(key, "is not a number", "");
}

bool Section::flag(const std::string& key, bool fallback) const {
    const auto& value = valueOf(key);
    if (value.is_null()) return fallback;
    if (value.is_boolean()) return value;
    if (value.is_number()) return value != 0;
    throw refusal(key, "is not true, false, 0 or 1", "");
}

Section Section::section(const std::string& key) const {
    if (has(key) && !valueOf(key).is_object()) throw refusal(key, "is not an object", "");
    return {valueOf(key), pathOf(key), m_ledger};
}

std::vector<Section> Section::sections(const std::string& key) const {
    const auto& list = valueOf(key);
    if (has(key) && (!list.is_array() || !std::ranges::all_of(list, &Json::is_object)))
        throw refusal(key, "is not a list of objects", "");
    std::vector<Section> items;
    for (const auto& item : list) {
        const auto path = std::format("{}.{}", pathOf(key), items.size());
        m_ledger.read.insert(path);
        items.emplace_back(item, path, m_ledger);
    }
    return items;
}

void Section::passOver(const Strings& keys) const {
    for (const auto& key : keys)
        if (has(key)) m_ledger.withoutEffect.push_back(pathOf(key));
}

InputError Section::refusal(const std::string& key, const std::string& fault, const std::string& remedy) const {
    const auto cause = has(key)
                           ? std::format("{} is {}, which {}", pathOf(key), valueOf(key).dump().substr(0, 80), fault)
                           : pathOf(key) + " is missing";
    return InputError({.file = m_ledger.file, .cause = cause, .remedy = remedy});
}

Strings Section::unread() const {
    Strings paths;
    collectUnread(m_json, m_path, m_ledger, paths);
    return paths;
}

}
