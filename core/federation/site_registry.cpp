#include "core/federation/site_registry.h"

#include "core/base/numbers.h"
#include "core/data/labels.h"

#include <format>

namespace trainyard::federation {
namespace {

constexpr std::size_t mostSites = 1000;
constexpr std::size_t mostFacts = 100;

}

void SiteRegistry::admit(const std::string& site, const FederationSpec& theirs) {
    checkSiteId(site);
    const std::scoped_lock lock(m_mutex);
    if ((!m_sites.contains(site) && m_sites.size() >= mostSites) || theirs.facts.size() > mostFacts)
        throw InputError({.cause = std::format("The limits are {} sites and {} facts", mostSites, mostFacts)});
    for (const auto& [name, value] : theirs.facts)
        if (const auto agreed = m_spec.facts.find(name); agreed != m_spec.facts.end() && agreed->second != value)
            throw InputError({.cause = std::format("{} is {} at {}, but {} in the federation", name, inQuotes(value),
                                                   site, inQuotes(agreed->second)),
                              .remedy = "All parties need the same"});
    const LabelIndex known({.names = m_spec.labels});
    std::set<std::string> unknown;
    for (const auto& label : theirs.labels)
        if (!known.find(label)) unknown.insert(label);
    if (m_fixedLabels && !unknown.empty())
        throw InputError({.cause = std::format("{} has the label {}, which the federation does not", site,
                                               listOf({unknown.begin(), unknown.end()})),
                          .remedy = "List every label in the coordinator's data.label_names"});
    if (!unknown.empty()) {
        unknown.insert(m_spec.labels.begin(), m_spec.labels.end());
        m_spec.labels = settleLabels(unknown, false, {}).names;
    }
    if (m_spec.facts.size() < mostFacts) m_spec.facts.insert(theirs.facts.begin(), theirs.facts.end());
    m_sites.insert(site);
    m_changed.notify_all();
}

void SiteRegistry::waitForSites(const FederationConfig& settings, const Watcher& watcher) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(settings.deadline);
    std::unique_lock lock(m_mutex);
    while (std::ssize(m_sites) < settings.sites && std::chrono::steady_clock::now() < end) {
        watcher.report({std::format("Waiting on {} for sites: {} of {} have joined", settings.address, m_sites.size(),
                                    settings.sites)});
        m_changed.wait_for(lock, std::chrono::milliseconds(100));
    }
    if (std::ssize(m_sites) < settings.quorum)
        throw Error({.cause = std::format("{} joined in {}, and the quorum is {}", countOf(m_sites.size(), "site"),
                                          formatDuration(settings.deadline), settings.quorum),
                     .remedy = "Check the sites' federation.address, or raise federation.deadline"});
    m_fixedLabels = true;
}

FederationSpec SiteRegistry::spec() const {
    const std::scoped_lock lock(m_mutex);
    return m_spec;
}

std::set<std::string> SiteRegistry::sites() const {
    const std::scoped_lock lock(m_mutex);
    return m_sites;
}

}
