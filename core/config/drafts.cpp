#include "core/config/drafts.h"

#include "core/base/digest.h"
#include "core/base/files.h"
#include "core/base/json.h"
#include "core/base/platform.h"

namespace trainyard {
namespace {

namespace fs = std::filesystem;

constexpr int draftFormat = 1;

fs::path draftsFolder() { return userDataFolder() / "trainyard" / "drafts"; }

fs::path fileFor(const fs::path& subject) {
    return draftsFolder() / (sha256(subject.string()).substr(0, 24) + ".json");
}

std::optional<Draft> read(const fs::path& file) {
    try {
        const auto json = readVersionedJson(file, draftFormat);
        return Draft{json.at("subject").get<std::string>(), json.at("text")};
    } catch (const std::exception&) {
        return std::nullopt;  // a missing or damaged draft must not keep its subject from opening
    }
}

}

void keepDraft(const Draft& draft) {
    fs::create_directories(draftsFolder());
    replaceFile(fileFor(draft.subject),
                jsonText({{"format_version", draftFormat}, {"subject", draft.subject.string()}, {"text", draft.text}}));
}

void dropDraft(const fs::path& subject) {
    std::error_code absent;
    fs::remove(fileFor(subject), absent);
}

std::optional<Draft> draftFor(const fs::path& subject) { return read(fileFor(subject)); }

std::vector<Draft> listDrafts() {
    std::vector<Draft> drafts;
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(draftsFolder(), absent))
        if (auto draft = read(entry.path()); draft && fileFor(draft->subject) == entry.path())
            drafts.push_back(std::move(*draft));
    return drafts;
}

}
