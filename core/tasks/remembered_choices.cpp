#include "core/tasks/remembered_choices.h"

#include "core/base/digest.h"
#include "core/base/files.h"
#include "core/base/json.h"
#include "core/base/platform.h"
#include "core/data/new_file_layout.h"

#include <array>
#include <format>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

constexpr int choicesFormat = 1;
constexpr std::array useNames{"train", "predict", "label", "evaluate"};

fs::path choicesFileFor(const fs::path& file, std::size_t use) {
    return userDataFolder() / "trainyard" / "files" /
           std::format("{}-{}.json", sha256(resolvePath(file).string()).substr(0, 24), useNames.at(use));
}

std::string stampOfLastSave(const fs::path& file) {
    std::error_code absent;
    return std::format("{} {}", fs::file_size(file, absent),
                       fs::last_write_time(file, absent).time_since_epoch().count());
}

// A file that has been saved again as UTF-8 would be misread by its old encoding, with no error.
void dropOutdatedEncoding(const fs::path& file, ReadingChoices& choices) {
    if (contradictsEncoding(file, withChoices({}, choices).data)) choices.settings.erase("data.encoding");
}

std::optional<RememberedChoices> readChoices(const fs::path& file, std::size_t use) {
    try {
        const auto json = readVersionedJson(choicesFileFor(file, use), choicesFormat);
        RememberedChoices remembered{.isCurrent = json.at("saved") == stampOfLastSave(file)};
        auto& choices = remembered.choices;
        for (const auto& key : readingKeys())
            if (json.at("settings").contains(key)) choices.settings[key] = json.at("settings").at(key);
        for (const auto& column : json.at("left_out"))
            choices.leftOut.push_back(column.is_string() ? Column(column.get<std::string>())
                                                         : Column(column.get<std::int64_t>()));
        withChoices({}, choices);  // for its errors
        if (!remembered.isCurrent) dropOutdatedEncoding(file, choices);
        return remembered;
    } catch (const std::exception&) {
        return std::nullopt;  // missing or damaged choices must not keep their file from opening
    }
}

}

void rememberChoices(const fs::path& file, FileUse use, const ReadingChoices& choices) {
    auto leftOut = Json::array();
    for (const auto& column : choices.leftOut) std::visit([&](const auto& each) { leftOut.push_back(each); }, column);
    const auto target = choicesFileFor(file, static_cast<std::size_t>(use));
    fs::create_directories(target.parent_path());
    replaceFile(target, jsonText({{"format_version", choicesFormat},
                                  {"file", resolvePath(file).string()},
                                  {"saved", stampOfLastSave(file)},
                                  {"settings", choices.settings},
                                  {"left_out", leftOut}}));
}

std::optional<RememberedChoices> recallChoices(const fs::path& file, FileUse use) {
    if (auto own = readChoices(file, static_cast<std::size_t>(use))) return own;
    for (std::size_t other = 0; other < useNames.size(); ++other) {
        const auto remembered = readChoices(file, other);
        ReadingChoices format;
        for (const auto& key : formatKeys())
            if (remembered && !remembered->choices.chosen(key).empty())
                format.settings[key] = remembered->choices.chosen(key);
        if (!format.settings.empty()) return RememberedChoices{.choices = format};
    }
    return std::nullopt;
}

}
