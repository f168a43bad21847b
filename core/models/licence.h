#pragma once

#include "core/base/watcher.h"

#include <map>

// A model's licence, as the metadata at the top of its README.md gives it.
namespace trainyard {

// Those that are known of: licence, the hub's id such as apache-2.0, or several with commas; and for one that the hub
// has no id for, licence_name and licence_link.
using LicenceFacts = std::map<std::string, std::string>;

LicenceFacts licenceOfFolder(const std::filesystem::path& folder);
// Asks the hub if the cache lacks that file. Throws only Stopped.
LicenceFacts licenceOfHubModel(const std::string& name, const std::string& revision, const Watcher& watcher);

}
