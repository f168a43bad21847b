#pragma once

#include "core/base/watcher.h"

#include <optional>

namespace trainyard {

struct HttpResponse;

// A model on the Hugging Face hub, seen through the cache that transformers uses too. What is cached is used
// without asking the hub, so a name keeps meaning the same weights.
class HubRepository {
public:
    // An empty revision means the cached one, or else the hub's main branch.
    HubRepository(std::string name, std::string revision, Watcher watcher);

    static bool isValidName(const std::string& name);

    bool isCached(const std::string& file) const;
    // The file in the cache, downloaded if need be. Empty if the model has none.
    std::optional<std::filesystem::path> fetch(const std::string& file);
    // The same, for a file that the model has to have. Throws InputError with the likely reason.
    std::filesystem::path require(const std::string& file);
    const std::string& revision() const { return m_revision; }
    // Why the hub could not be asked for the files that the cache lacks, if it could not.
    const std::string& whyOffline() const { return m_whyOffline; }

private:
    std::string urlOf(const std::string& file) const;
    std::filesystem::path snapshotPath(const std::string& file) const;
    HttpResponse withRetries(const std::function<HttpResponse()>& attempt) const;
    void download(const std::string& file, const std::filesystem::path& blob, std::int64_t size) const;

    std::string m_name;
    std::string m_revision;
    Watcher m_watcher;
    std::filesystem::path m_folder;
    std::string m_whyOffline;
    bool m_gated = false;
    bool m_refused = false;
};

}
