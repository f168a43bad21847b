#pragma once

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/strings.h"

#include <set>

namespace trainyard::erniekit {

// "None" becomes null, and a split_char that is a hexadecimal number becomes the character with that code.
void replaceNone(Json& value);

// An object in an ERNIE-kit file. It records which keys have been read, so that the others can be reported.
class Section {
public:
    struct Ledger {
        std::filesystem::path file;
        std::set<std::string> read;
        Strings withoutEffect;
    };

    Section(const Json& json, std::string path, Ledger& ledger)
        : m_json(json), m_path(std::move(path)), m_ledger(ledger) {}

    // Null and "" count as absent.
    bool has(const std::string& key) const;
    // Each throws InputError for a value of another kind.
    std::string text(const std::string& key, const std::string& fallback = "") const;
    double number(const std::string& key, double fallback) const;
    bool flag(const std::string& key, bool fallback) const;
    // Empty if it is absent.
    Section section(const std::string& key) const;
    std::vector<Section> sections(const std::string& key) const;

    // Reports those of these keys that are there as having no effect.
    void passOver(const Strings& keys) const;
    std::string pathOf(const std::string& key) const { return m_path.empty() ? key : m_path + "." + key; }
    InputError refusal(const std::string& key, const std::string& fault, const std::string& remedy) const;
    // The paths of the keys in and below it that nothing has read.
    Strings unread() const;

    // Looks `type` up in a registry.
    template <typename Part>
    const Part& partOf(const std::map<std::string, Part>& registry, const std::string& usual = "") const {
        if (const auto found = registry.find(text("type", usual)); found != registry.end()) return found->second;
        Strings known;
        for (const auto& [name, part] : registry) known.push_back(name);
        throw refusal("type", "is not a type that Trainyard knows", "The known ones are " + join(known, ", "));
    }

private:
    const Json& valueOf(const std::string& key) const;

    const Json& m_json;
    std::string m_path;
    Ledger& m_ledger;
};

}
