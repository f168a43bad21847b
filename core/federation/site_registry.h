#pragma once

#include "core/base/watcher.h"
#include "core/federation/protocol.h"

#include <condition_variable>
#include <mutex>
#include <set>

namespace trainyard::federation {

// Records the sites that have joined, and merges their specs into the federation's. Thread-safe.
class SiteRegistry {
public:
    // With `fixedLabels` a site may not add a label. Otherwise the sites' labels are merged until waitForSites returns.
    SiteRegistry(FederationSpec own, bool fixedLabels) : m_spec(std::move(own)), m_fixedLabels(fixedLabels) {}

    // Throws InputError, naming what differs.
    void admit(const std::string& site, const FederationSpec& theirs);
    // Waits for federation.sites or, after the deadline, a quorum. Throws Error if there is none, or Stopped.
    void waitForSites(const FederationConfig& settings, const Watcher& watcher);

    FederationSpec spec() const;
    std::set<std::string> sites() const;

private:
    mutable std::mutex m_mutex;
    std::condition_variable m_changed;
    FederationSpec m_spec;
    bool m_fixedLabels;
    std::set<std::string> m_sites;
};

}
