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

struct Wish {
    std::int64_t round = 0;
    std::int64_t rank = 0;
    bool orLater = false;
    double waitSeconds = 0;
};

// Who has sent what for the open round, and when it closes. The server's threads call the first group of functions,
// which throw InputError for what they refuse. One other thread calls the second, and hears what happened meanwhile.
class RoundBook {
public:
    // Goes on from what the folder holds. Without `shapes`, first_init fixes them.
    RoundBook(const std::filesystem::path& folder, FederationConfig rules, const std::set<std::string>& joined,
              std::optional<Shapes> shapes);

    // Returns the rounds that are closed.
    std::int64_t arrive(const std::string& site);
    void leave(const std::string& site);
    // `receive` writes the tensors to a file, and is called only if they are wanted.
    Receipt upload(const UploadNote& note, const Shapes& shapes,
                   const std::function<void(const std::filesystem::path&)>& receive);
    std::optional<Average> fetch(const std::string& site, const Wish& wish);
    void delivered(const std::string& site, const Average& average, std::int64_t rank);
    void report(const std::string& site, std::int64_t round, std::int64_t rows, const Results& metrics);

    // Waits for the round, unless it is closed already, and averages it. Throws Error if it lacks a quorum, or Stopped.
    RoundSummary close(std::int64_t round, const Watcher& watcher, const EventSink& sink);
    NamedTensors average(std::int64_t round, std::int64_t rank) const;
    // Waits for the reports on its average, and weighs them by their rows.
    Results reported(const RoundSummary& round, const Watcher& watcher, const EventSink& sink);
    // Takes no more uploads, and stays a while for the sites to fetch the last average.
    void finish(const Watcher& watcher, const EventSink& sink);
    // Wakes all who wait, as the server shuts down.
    void dismiss();

private:
    using Clock = std::chrono::steady_clock;
    using Lock = std::unique_lock<std::mutex>;

    // False if the upload is too late.
    bool wants(const UploadNote& note, const Shapes& shapes);
    void welcome(const std::string& site);
    void tell(SiteEvent event, const std::string& warning = "");
    bool isComplete(const std::string& site) const;
    bool allHaveAnswered() const;
    void await(Lock& lock, Clock::time_point since, double seconds, const std::function<bool()>& isOver,
               const std::function<std::string()>& activity, const Watcher& watcher, const EventSink& sink);

    FederationConfig m_rules;
    RoundFiles m_files;
    std::mutex m_checking;  // one upload at a time is read back
    std::mutex m_mutex;
    std::condition_variable m_changed;
    std::map<std::int64_t, Shapes> m_shapes;  // by rank
    std::int64_t m_closed;
    std::int64_t m_firstRoundSites;
    bool m_closing = false;
    bool m_finished = false;
    bool m_dismissed = false;
    Clock::time_point m_opened = Clock::now();
    std::set<std::string> m_present;  // those that the round waits for
    std::set<std::string> m_refused;
    std::set<std::string> m_reporters;
    std::map<std::string, SiteUploads> m_uploads;
    std::map<std::string, SiteEvent> m_reports;
    std::map<std::string, std::set<std::int64_t>> m_lastDelivered;
    std::vector<Event> m_news;
};

}
