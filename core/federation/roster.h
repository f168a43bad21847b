#pragma once

#include "core/base/watcher.h"
#include "core/federation/terms.h"

#include <condition_variable>
#include <mutex>
#include <set>

namespace trainyard::federation {

// Brings the sites to terms. Safe to share between threads.
class Roster {
public:
    // With `fixedLabels` no site may bring another. Otherwise they are pooled until `settle` returns.
    Roster(Terms own, bool fixedLabels) : m_terms(std::move(own)), m_fixedLabels(fixedLabels) {}

    // Throws InputError, naming what differs.
    void admit(const std::string& site, const Terms& theirs);
    // Waits for federation.sites or, after the deadline, a quorum. Throws Error if there is none, or Stopped.
    void settle(const FederationConfig& rules, const Watcher& watcher);

    Terms terms() const;
    std::set<std::string> sites() const;

private:
    mutable std::mutex m_mutex;
    std::condition_variable m_changed;
    Terms m_terms;
    bool m_fixedLabels;
    std::set<std::string> m_sites;
};

}
