#pragma once

#include "core/base/json.h"
#include "core/metrics/text_overlap.h"

#include <variant>

// What a run tells its folder, the terminal and the window. Steps are updates; they and epochs count from 1.
namespace trainyard {

enum class RunStatus { Running, Finished, Stopped, Failed, Interrupted };

std::string statusName(RunStatus status);
RunStatus statusNamed(const std::string& name);

struct StepEvent {
    std::int64_t step = 0;
    std::int64_t epoch = 0;
    double loss = 0;
    double learningRate = 0;
    double gradientNorm = 0;
    double seconds = 0;
    double examplesPerSecond = 0;
    double secondsLeft = 0;
    Results metrics;  // of the update's last batch
};

struct EvalEvent {
    std::int64_t step = 0;
    std::int64_t epoch = 0;
    double seconds = 0;
    bool isTest = false;
    Results metrics;
    std::vector<Writing> samples;
};

struct CheckpointEvent {
    std::int64_t step = 0;
    std::string name;
    bool deleted = false;
};

struct StatusEvent {
    RunStatus status = RunStatus::Running;
    std::int64_t step = 0;
    std::int64_t totalSteps = 0;
    std::filesystem::path folder;  // not stored, since a run may move
    std::int64_t stepsPerEpoch = 0;
};

// What a site of a federation did.
struct SiteEvent {
    std::int64_t round = 0;
    std::string site;
    std::string state;  // joined, uploaded, refused, late, missing, reported or left
    std::int64_t examples = 0;
    Results metrics;
};

// These go to train.log, and all others to events.jsonl.
struct MessageEvent {
    std::string text;
    bool isWarning = false;
};

using Event = std::variant<StepEvent, EvalEvent, CheckpointEvent, StatusEvent, MessageEvent, SiteEvent>;
using EventSink = std::function<void(const Event&)>;

Json toJson(const Results& results);
Json toJson(const Writing& writing);
Results resultsFrom(const Json& object);
// A line of events.jsonl. Empty for a message.
std::string eventLine(const Event& event);
// Returns nothing for an incomplete line or an unknown type.
std::optional<Event> parseEvent(std::string_view line);

// The latest step in a run's events.jsonl, found without reading it all.
std::optional<StepEvent> latestStep(const std::filesystem::path& run);

// Reads a run's events.jsonl and train.log, also while another process writes them.
class EventReader {
public:
    struct News {
        bool restarted = false;  // a resume has truncated the history, and `events` starts from the beginning
        std::vector<Event> events;
        bool more = false;  // the limit was reached before the end of the files
    };
    static constexpr std::size_t handful = 10'000;

    explicit EventReader(std::filesystem::path run) : m_run(std::move(run)) {}
    // What has been added since the last call.
    News poll(std::size_t limit = SIZE_MAX);

private:
    std::filesystem::path m_run;
    std::uintmax_t m_eventBytes = 0;
    std::uintmax_t m_logBytes = 0;
    std::string m_lastLine;
};

}
