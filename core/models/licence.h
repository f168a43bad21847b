#pragma once

#include "core/base/watcher.h"

// A model's licence, as the metadata at the top of its README.md gives it. Empty if that is not known.
namespace trainyard {

struct Licence {
    std::string id;    // the hub's, such as apache-2.0 or other
    std::string name;  // of one that the hub has no id for

    bool empty() const { return id.empty(); }
};

Licence licenceOfFolder(const std::filesystem::path& folder);
// Asks the hub if the cache lacks that file. Throws only Stopped.
Licence licenceOfHubModel(const std::string& name, const std::string& revision, const Watcher& watcher);

}
