#include "core/store/run_notes.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/json.h"

namespace trainyard {
namespace {

constexpr int notesFormat = 1;

}

std::filesystem::path runNotesFile(const std::filesystem::path& run) { return run / "notes.json"; }

RunNotes readRunNotes(const std::filesystem::path& run) {
    const auto file = runNotesFile(run);
    if (!std::filesystem::exists(file)) return {};
    try {
        const auto json = readVersionedJson(file, notesFormat);
        const auto text = [&](const char* key) { return valueOr<std::string>(json, key, ""); };
        return {text("name"), text("notes"), valueOr(json, "tags", Strings()), text("sweep")};
    } catch (const Json::exception& error) {
        throw InputError({.file = file, .cause = std::string("This is damaged: ") + error.what()});
    }
}

void writeRunNotes(const std::filesystem::path& run, const RunNotes& notes) {
    replaceFile(runNotesFile(run), jsonText({{"format_version", notesFormat},
                                             {"name", notes.name},
                                             {"notes", notes.notes},
                                             {"tags", notes.tags},
                                             {"sweep", notes.sweep}}));
}

Strings parseTags(std::string_view text) {
    Strings tags;
    for (const auto& part : split(text, ","))
        if (const auto tag = trimmed(part); !tag.empty() && std::ranges::count(tags, tag) == 0) tags.emplace_back(tag);
    return tags;
}

}
