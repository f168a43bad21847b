#include "core/store/events.h"

#include <array>
#include <fstream>

namespace trainyard {
namespace {

constexpr int eventsFormat = 1;
constexpr std::array statusNames{"running", "finished", "stopped", "failed", "interrupted"};

struct ToJson {
    Json operator()(const StepEvent& event) const {
        return {{"type", "step"},
                {"step", event.step},
                {"epoch", event.epoch},
                {"loss", event.loss},
                {"lr", event.learningRate},
                {"seconds", event.seconds},
                {"grad_norm", event.gradientNorm},
                {"examples_per_second", std::round(event.examplesPerSecond * 10) / 10},
                {"seconds_left", std::llround(event.secondsLeft)},
                {"metrics", toJson(event.metrics)}};
    }
    Json operator()(const EvalEvent& event) const {
        Json json{{"type", "eval"},
                  {"step", event.step},
                  {"epoch", event.epoch},
                  {"seconds", event.seconds},
                  {"split", event.isTest ? "test" : "valid"},
                  {"metrics", toJson(event.metrics)}};
        for (const auto& sample : event.samples) json["samples"].push_back(toJson(sample));
        return json;
    }
    Json operator()(const SiteEvent& event) const {
        return {{"type", "site"},       {"round", event.round},       {"site", event.site},
                {"state", event.state}, {"examples", event.examples}, {"metrics", toJson(event.metrics)}};
    }
    Json operator()(const CheckpointEvent& event) const {
        return {{"type", "checkpoint"},
                {"step", event.step},
                {"name", event.name},
                {"action", event.deleted ? "deleted" : "saved"}};
    }
    Json operator()(const StatusEvent& event) const {
        return {{"type", "status"},
                {"format_version", eventsFormat},
                {"step", event.step},
                {"status", statusName(event.status)},
                {"total_steps", event.totalSteps},
                {"steps_per_epoch", event.stepsPerEpoch}};
    }
    Json operator()(const MessageEvent& /*event*/) const { return {}; }
};

std::optional<Event> eventFrom(const Json& line) {
    const auto number = [&](const char* key) { return numberOrNan(line.value(key, Json())); };
    const auto whole = [&](const char* key) { return wholeOrZero(line, key); };
    const auto text = [&](const char* key) { return valueOr<std::string>(line, key, ""); };
    const auto metrics = resultsFrom(line.value("metrics", Json::object()));
    const auto type = text("type");
    if (type == "step")
        return StepEvent{whole("step"),
                         whole("epoch"),
                         number("loss"),
                         number("lr"),
                         number("grad_norm"),
                         number("seconds"),
                         number("examples_per_second"),
                         number("seconds_left"),
                         metrics};
    if (type == "eval") {
        EvalEvent event{whole("step"), whole("epoch"), number("seconds"), text("split") == "test", metrics};
        for (const auto& each : line.value("samples", Json::array()))
            event.samples.push_back({each.at("source"), each.at("output"), each.at("references"),
                                     requiredValue<std::int64_t>(each, "line")});
        return event;
    }
    if (type == "site") return SiteEvent{whole("round"), text("site"), text("state"), whole("examples"), metrics};
    if (type == "checkpoint") return CheckpointEvent{whole("step"), text("name"), text("action") == "deleted"};
    if (type == "status")
        return StatusEvent{
            statusNamed(text("status")), whole("step"), whole("total_steps"), {}, whole("steps_per_epoch")};
    return std::nullopt;
}

// Visits each complete line from `offset` on, and advances `offset`. An unfinished line is left for the next call.
template <typename Take>
void readLines(std::ifstream& input, std::uintmax_t& offset, std::size_t limit, const Take& take) {
    input.clear();
    input.seekg(static_cast<std::streamoff>(offset));
    for (std::string line; limit-- > 0 && std::getline(input, line) && !input.eof(); take(line))
        offset += line.size() + 1;
}

}

std::string statusName(RunStatus status) { return statusNames.at(static_cast<std::size_t>(status)); }

RunStatus statusNamed(const std::string& name) {
    const auto* found = std::ranges::find(statusNames, name);
    return found == statusNames.end() ? RunStatus::Interrupted : static_cast<RunStatus>(found - statusNames.begin());
}

Json toJson(const Results& results) {
    auto object = Json::object();
    for (const auto& [name, value] : results) object[name] = value;
    return object;
}

Json toJson(const Writing& writing) {
    return {{"line", writing.line},
            {"source", writing.source},
            {"output", writing.output},
            {"references", writing.references}};
}

Results resultsFrom(const Json& object) {
    Results results;
    for (const auto& [name, value] : object.items()) results.emplace_back(name, numberOrNan(value));
    return results;
}

std::string eventLine(const Event& event) {
    const auto line = std::visit(ToJson(), event);
    return line.is_null() ? "" : jsonText(line, -1);
}

std::optional<Event> parseEvent(std::string_view line) {
    if (nestsTooDeep(line)) return std::nullopt;
    const auto parsed = fromJsonText(line);
    try {
        return parsed.is_object() ? eventFrom(parsed) : std::nullopt;
    } catch (const Json::exception&) {
        return std::nullopt;
    }
}

std::optional<StepEvent> latestStep(const std::filesystem::path& run) {
    constexpr std::streamoff tailBytes = 16'384;
    std::ifstream events(run / "events.jsonl", std::ios::binary | std::ios::ate);
    std::uintmax_t offset = std::max<std::streamoff>(0, events.tellg() - tailBytes);
    Strings lines;
    readLines(events, offset, SIZE_MAX, [&](const std::string& line) { lines.push_back(line); });
    for (; !lines.empty(); lines.pop_back())
        if (const auto event = parseEvent(lines.back()); event && std::holds_alternative<StepEvent>(*event))
            return std::get<StepEvent>(*event);
    return std::nullopt;
}

EventReader::News EventReader::poll(std::size_t limit) {
    News news;
    std::ifstream events(m_run / "events.jsonl", std::ios::binary);
    if (m_eventBytes > 0) {
        std::string line;
        events.seekg(static_cast<std::streamoff>(m_eventBytes - m_lastLine.size() - 1));
        news.restarted = !std::getline(events, line) || line != m_lastLine;
        if (news.restarted) m_eventBytes = m_logBytes = 0;
    }
    readLines(events, m_eventBytes, limit, [&](const std::string& line) {
        m_lastLine = line;
        if (auto event = parseEvent(line)) news.events.push_back(std::move(*event));
    });
    news.more = events.good();
    std::ifstream log(m_run / "train.log", std::ios::binary);
    readLines(log, m_logBytes, SIZE_MAX, [&](const std::string& line) {
        const auto afterTime = line.find("  ");
        news.events.emplace_back(
            MessageEvent{.text = afterTime == std::string::npos ? line : line.substr(afterTime + 2)});
    });
    return news;
}

}
