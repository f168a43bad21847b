#include "core/models/licence.h"

#include "core/base/files.h"
#include "core/base/strings.h"
#include "core/hub/repository.h"

#include <yaml-cpp/yaml.h>

namespace trainyard {
namespace {

// The rest of the metadata is not parsed, since it may hold megabytes of benchmark scores.
std::string cardValue(const Strings& lines, const std::string& key) {
    for (std::size_t i = 1; i < lines.size() && trimmed(lines[i]) != "---"; ++i) {
        if (!lines[i].starts_with(key + ":")) continue;
        auto entry = lines[i];
        while (++i < lines.size() && (lines[i].starts_with(' ') || lines[i].starts_with("- ")))
            entry += "\n" + lines[i];
        const auto value = YAML::Load(entry)[key];
        return value.IsSequence() ? join(value.as<Strings>(), ", ") : value.IsScalar() ? value.Scalar() : "";
    }
    return "";
}

LicenceFacts licenceInCard(const std::filesystem::path& card) {
    constexpr std::size_t mostBytes = 4'000'000;
    try {
        const auto lines = split(readFileStart(card, mostBytes), "\n");
        if (trimmed(lines.front()) != "---") return {};
        LicenceFacts facts;
        for (const std::string part : {"", "_name", "_link"})
            if (auto value = cardValue(lines, "license" + part); !value.empty())
                facts["licence" + part] = std::move(value);
        return facts;
    } catch (const InputError&) {
        return {};
    } catch (const YAML::Exception&) {
        return {};
    }
}

}

LicenceFacts licenceOfFolder(const std::filesystem::path& folder) { return licenceInCard(folder / "README.md"); }

LicenceFacts licenceOfHubModel(const std::string& name, const std::string& revision, const Watcher& watcher) {
    try {
        const auto card = HubRepository(name, revision, watcher).fetch("README.md", false);
        return card ? licenceInCard(*card) : LicenceFacts();
    } catch (const Error&) {
        return {};  // an export has to work offline too
    }
}

}
