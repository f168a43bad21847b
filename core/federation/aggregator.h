#pragma once

#include "core/base/watcher.h"
#include "core/federation/round_files.h"

#include <condition_variable>
#include <mutex>

namespace trainyard::federation {

struct Average {
    std::int64_t round = 0;
    bool finished = false;
    NamedTensors tensors;
};

// Which average a site asks for.
struct FetchQuery {
    std::int64_t round = 0;
    std::int64_t rank = 0;
    bool orLater = false;  // accept the newest average, if it is of this round or a later one
    double waitSeconds = 0;
};

// Collects the uploads of the open round, decides when it closes, and averages them. The server's threads call the
// first group of functions, which throw InputError to refuse a request. The training thread calls the second group, and
// its `sink` receives the events of the first.
class Aggregator {
public:
    // Resumes from the rounds in `folder`. Without `shapes`, the first upload for round 0 sets them.
    Aggregator(const std::filesystem::path& folder, FederationConfig settings, const std::set<std::string>& joined,
               std::optional<Shapes> shapes);

    // Returns how many rounds are closed.
    std::int64_t join(const std::string& site);
    void leave(const std::string& site);
    // `receive` writes the tensors to a file, and is called only if the upload is accepted.
    Receipt upload(const UploadInfo& info, const Shapes& shapes,
                   const std::function<void(const std::filesystem::path&)>& receive);
    std::optional<Average> fetch(const std::string& site, const FetchQuery& query);
    void delivered(const std::string& site, const Average& average, std::int64_t rank);
    void report(const std::string& site, std::int64_t round, std::int64_t rows, const Results& metrics);

    // Waits for the round, unless it is closed already, and averages it. Throws Error if it lacks a quorum, or Stopped.
    RoundSummary close(std::int64_t round, const Watcher& watcher, const EventSink& sink);
    NamedTensors average(std::int64_t round, std::int64_t rank) const;
    // Waits for the sites' validation metrics of this round's average, and returns their mean, weighted by rows.
    Results reported(const RoundSummary& round, const Watcher& watcher, const EventSink& sink);
    // Accepts no more uploads, and waits a limited time for the sites to fetch the last average.
    void finish(const Watcher& watcher, const EventSink& sink);
    // Ends every waiting fetch, so that the server can shut down.
    void shutDown();

private:
    using Clock = std::chrono::steady_clock;
    using Lock = std::unique_lock<std::mutex>;

    // False if the upload is too late.
    bool accepts(const UploadInfo& info, const Shapes& shapes);
    void markPresent(const std::string& site);
    void queueEvent(SiteEvent event, const std::string& warning = "");
    bool isComplete(const std::string& site) const;
    bool allHaveAnswered() const;
    void await(Lock& lock, Clock::time_point since, double seconds, const std::function<bool()>& isOver,
               const std::function<std::string()>& activity, const Watcher& watcher, const EventSink& sink);

    FederationConfig m_settings;
    RoundFiles m_files;
    std::mutex m_checking;  // one upload at a time is read back
    std::mutex m_mutex;
    std::condition_variable m_changed;
    std::map<std::int64_t, Shapes> m_shapes;  // by rank
    std::int64_t m_closed;
    std::int64_t m_firstRoundSites;
    bool m_closing = false;
    bool m_finished = false;
    bool m_shuttingDown = false;
    Clock::time_point m_opened = Clock::now();
    std::set<std::string> m_present;  // the sites that the round waits for
    std::set<std::string> m_refused;
    std::set<std::string> m_reporters;
    std::map<std::string, SiteUploads> m_uploads;
    std::map<std::string, SiteEvent> m_reports;
    std::map<std::string, std::set<std::int64_t>> m_lastDelivered;
    std::vector<Event> m_pendingEvents;
};

}
