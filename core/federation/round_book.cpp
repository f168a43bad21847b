#include "core/federation/round_book.h"

#include "core/base/numbers.h"
#include "core/formats/safetensors.h"

#include <format>

namespace trainyard::federation {
namespace {

namespace fs = std::filesystem;

constexpr double longestWait = 30;
constexpr double longestFarewell = 60;
constexpr std::int64_t mostExamples = 1'000'000'000'000;
constexpr std::size_t mostUnheardNews = 100'000;

InputError refusal(const std::string& cause) { return InputError({.cause = cause}); }

}

RoundBook::RoundBook(const fs::path& folder, FederationConfig rules, const std::set<std::string>& joined,
                     std::optional<Shapes> shapes)
    : m_rules(std::move(rules)), m_files(folder), m_closed(m_files.closedRounds()),
      m_firstRoundSites(joined.empty() ? m_rules.sites : std::ssize(joined)), m_finished(m_closed >= m_rules.rounds),
      m_uploads(m_files.uploads(m_closed + 1)) {
    for (std::int64_t rank = 0; rank < m_rules.shards; ++rank)
        if (fs::exists(m_files.average(0, rank))) m_shapes[rank] = shapesOf(average(0, rank));
    if (shapes) m_shapes[0] = std::move(*shapes);
    if (m_closed > 0) {
        const auto last = m_files.summary(m_closed);
        m_present = last.sites;
        m_reporters = last.reporters;
    }
    for (const auto& [site, shards] : m_uploads) m_present.insert(site);
    for (const auto& site : joined) welcome(site);
}

void RoundBook::tell(SiteEvent event, const std::string& warning) {
    m_changed.notify_all();
    if (m_news.size() > mostUnheardNews) return;
    m_news.emplace_back(std::move(event));
    if (!warning.empty()) m_news.emplace_back(MessageEvent{warning, true});
}

void RoundBook::welcome(const std::string& site) {
    if (m_present.insert(site).second) tell({m_closed + 1, site, "joined"});
}

std::int64_t RoundBook::arrive(const std::string& site) {
    const Lock lock(m_mutex);
    welcome(site);
    return m_closed;
}

void RoundBook::leave(const std::string& site) {
    const Lock lock(m_mutex);
    if (m_present.erase(site) == 0) return;
    if (!m_uploads.contains(site)) --m_firstRoundSites;
    tell({m_closed, site, "left"});
}

bool RoundBook::wants(const UploadNote& note, const Shapes& shapes) {
    if (note.rank < 0 || note.rank >= m_rules.shards)
        throw refusal(std::format("It is for rank {}, and federation.shards is {}", note.rank, m_rules.shards));
    if (note.round < 0 || note.round > m_closed + 1)
        throw refusal(std::format("It is for round {}, and round {} is open", note.round, m_closed + 1));
    if (m_shapes.contains(note.rank))
        checkShapes(shapes, m_shapes.at(note.rank));
    else if (note.round > 0)
        throw refusal(std::format("No site has called first_init for rank {}", note.rank));
    if (note.round == 0) return !fs::exists(m_files.average(0, note.rank));
    if (note.examples < 1 || note.examples > mostExamples)
        throw refusal(std::format("It is from {} examples", note.examples));
    if (note.round > m_closed && !m_closing && !m_finished) return true;
    if (!m_finished)
        tell({note.round, note.site, "late"},
             std::format("The upload of {} for round {} came too late", note.site, note.round));
    return false;
}

Receipt RoundBook::upload(const UploadNote& note, const Shapes& shapes,
                          const std::function<void(const fs::path&)>& receive) {
    const auto spooled = m_files.spoolFile();
    const std::shared_ptr<void> cleanUp(nullptr, [&](void*) {
        std::error_code absent;
        fs::remove(spooled, absent);
    });
    try {
        arrive(note.site);
        if (const Lock lock(m_mutex); !wants(note, shapes)) return Receipt::Late;
        receive(spooled);
        {
            const Lock checking(m_checking);
            checkFinite(readSafetensors(spooled));
        }
        const Lock lock(m_mutex);
        if (!wants(note, shapes)) return Receipt::Late;
        m_files.keep(note, spooled);
        m_changed.notify_all();
        m_shapes.emplace(note.rank, shapes);
        if (note.round == 0) return Receipt::Counted;
        const bool isNew = m_uploads[note.site].insert_or_assign(note.rank, note).second;
        if (isComplete(note.site)) tell({note.round, note.site, "uploaded", note.examples, note.metrics});
        return isNew ? Receipt::Counted : Receipt::Replaced;
    } catch (const InputError& error) {
        const Lock lock(m_mutex);
        if (note.round == 0 || note.round == m_closed + 1) m_refused.insert(note.site);
        const auto cause = std::format("The upload of {} is refused. {}", note.site, error.what());
        tell({note.round, note.site, "refused"}, cause);
        throw refusal(cause);
    }
}

NamedTensors RoundBook::average(std::int64_t round, std::int64_t rank) const {
    return readSafetensors(m_files.average(round, rank));
}

std::optional<Average> RoundBook::fetch(const std::string& site, const Wish& wish) {
    if (wish.rank < 0 || wish.rank >= m_rules.shards || wish.round < 0)
        throw refusal(std::format("There is no round {} or no rank {}", wish.round, wish.rank));
    Lock lock(m_mutex);
    if (!m_finished) welcome(site);
    const auto isThere = [&] {
        if (m_closed == 0 || (wish.round == 0 && !wish.orLater))
            return wish.round == 0 && fs::exists(m_files.average(0, wish.rank));
        return m_closed >= wish.round || (wish.orLater && m_finished);
    };
    const std::chrono::duration<double> patience(wish.waitSeconds > 0 ? std::min(wish.waitSeconds, longestWait) : 0);
    m_changed.wait_for(lock, patience, [&] { return m_dismissed || isThere(); });
    if (!isThere()) return std::nullopt;
    const auto round = wish.orLater ? m_closed : wish.round;
    if (!fs::exists(m_files.average(round, wish.rank))) throw refusal(std::format("Round {} is no longer kept", round));
    return Average{round, m_finished && round == m_closed, average(round, wish.rank)};
}

void RoundBook::delivered(const std::string& site, const Average& average, std::int64_t rank) {
    const Lock lock(m_mutex);
    if (average.finished) m_lastDelivered[site].insert(rank);
    m_changed.notify_all();
}

void RoundBook::report(const std::string& site, std::int64_t round, std::int64_t rows, const Results& metrics) {
    const Lock lock(m_mutex);
    if (round < 1 || round > m_closed || rows < 1) throw refusal("A report needs a closed round and some rows");
    tell(m_reports[site] = {round, site, "reported", rows, metrics});
}

bool RoundBook::isComplete(const std::string& site) const {
    return m_uploads.contains(site) && std::ssize(m_uploads.at(site)) == m_rules.shards;
}

bool RoundBook::allHaveAnswered() const {
    const auto usable = std::ranges::count_if(m_uploads, [&](const auto& each) { return isComplete(each.first); });
    const auto answered = [&](const std::string& site) { return isComplete(site) || m_refused.contains(site); };
    // Short of a quorum, it is worth waiting for sites that may come back, unless they have answered and been refused.
    return std::ranges::all_of(m_present, answered) &&
           (usable >= m_rules.quorum || (usable == 0 && !m_refused.empty())) &&
           (m_closed > 0 || usable + std::ssize(m_refused) >= m_firstRoundSites);
}

void RoundBook::await(Lock& lock, Clock::time_point since, double seconds, const std::function<bool()>& isOver,
                      const std::function<std::string()>& activity, const Watcher& watcher, const EventSink& sink) {
    while (true) {
        const bool over = isOver() || std::chrono::duration<double>(Clock::now() - since).count() > seconds;
        if (over && m_news.empty()) return;
        const auto news = std::exchange(m_news, {});
        const Progress progress{activity()};
        lock.unlock();
        for (const auto& event : news) sink(event);
        if (!over) watcher.report(progress);
        lock.lock();
        if (!over)
            m_changed.wait_for(lock, std::chrono::milliseconds(100), [&] { return isOver() || !m_news.empty(); });
    }
}

RoundSummary RoundBook::close(std::int64_t round, const Watcher& watcher, const EventSink& sink) {
    Lock lock(m_mutex);
    if (round <= m_closed) return m_files.summary(round);
    const auto activity = [&] {
        return std::format("Round {}: {} of {} sites have uploaded", round, m_uploads.size(), m_present.size());
    };
    await(lock, m_opened, m_rules.deadline, [&] { return allHaveAnswered(); }, activity, watcher, sink);

    m_closing = true;
    auto usable = m_uploads;
    std::erase_if(usable, [&](const auto& each) { return !isComplete(each.first); });
    Strings missing;
    for (const auto& site : std::set(m_present)) {
        if (usable.contains(site)) continue;
        m_present.erase(site);
        if (!m_refused.contains(site)) missing.push_back(site);
    }
    lock.unlock();
    for (const auto& site : missing) sink(SiteEvent{round, site, "missing"});
    if (!missing.empty())
        sink(MessageEvent{
            std::format("Round {} reached its deadline with no upload from {}", round, listOf(missing, 50)), true});
    if (std::ssize(usable) < m_rules.quorum)
        throw Error({.cause = std::format("Round {} has {}, and the quorum is {}", round,
                                          countOf(usable.size(), "usable upload"), m_rules.quorum),
                     .remedy = "The earlier rounds are kept. Resume the run when the sites are ready"});
    auto summary = m_files.close(round, usable, m_rules.weighting == "examples");

    lock.lock();
    m_closed = round;
    m_closing = false;
    m_finished = round >= m_rules.rounds;
    m_opened = Clock::now();
    m_reporters = summary.reporters;
    m_uploads.clear();
    m_refused.clear();
    m_changed.notify_all();
    return summary;
}

Results RoundBook::reported(const RoundSummary& round, const Watcher& watcher, const EventSink& sink) {
    Lock lock(m_mutex);
    const auto hasReported = [&](const std::string& site) {
        return m_reports.contains(site) && m_reports.at(site).round == round.round;
    };
    const auto isOver = [&] {
        return m_closed > round.round || std::ranges::all_of(round.reporters, [&](const std::string& site) {
                   return hasReported(site) || m_uploads.contains(site) || !m_present.contains(site);
               });
    };
    await(lock, m_opened, m_rules.deadline, isOver, [] { return "Waiting for the sites' scores"; }, watcher, sink);
    std::map<std::string, std::pair<double, double>> totals;
    for (const auto& [site, report] : m_reports) {
        for (const auto& [name, value] : report.metrics) {
            if (!hasReported(site) || !name.starts_with("valid_") || !std::isfinite(value)) continue;
            totals[name].first += value * static_cast<double>(report.examples);
            totals[name].second += static_cast<double>(report.examples);
        }
    }
    Results means;
    for (const auto& [name, total] : totals) means.emplace_back(name, total.first / total.second);
    return means;
}

void RoundBook::finish(const Watcher& watcher, const EventSink& sink) {
    Lock lock(m_mutex);
    m_finished = true;
    m_changed.notify_all();
    const auto isDone = [&](const std::string& site) {
        const bool owesReport =
            m_reporters.contains(site) && (!m_reports.contains(site) || m_reports.at(site).round != m_closed);
        return std::ssize(m_lastDelivered[site]) == m_rules.shards && !owesReport;
    };
    // After an early stop the sites are still training, and only hear of it with their next upload.
    const double patience = m_closed < m_rules.rounds ? m_rules.deadline : std::min(m_rules.deadline, longestFarewell);
    try {
        await(
            lock, Clock::now(), patience, [&] { return std::ranges::all_of(m_present, isDone); },
            [] { return "Waiting for the sites to fetch the last average"; }, watcher, sink);
    } catch (const Stopped&) {
        return;
    }
}

void RoundBook::dismiss() {
    const Lock lock(m_mutex);
    m_dismissed = true;
    m_changed.notify_all();
}

}
