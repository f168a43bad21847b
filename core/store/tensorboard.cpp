#include "core/store/tensorboard.h"

#include "core/base/files.h"
#include "core/formats/protobuf.h"
#include "core/store/links.h"
#include "core/store/workspace.h"

#include <crc32c/crc32c.h>

#include <bit>
#include <chrono>
#include <format>
#include <sstream>

// The fields' numbers are those of TensorFlow's event.proto and summary.proto.
namespace trainyard {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view eventFileStart = "events.out.tfevents.";
constexpr std::string_view eventFileEnd = ".trainyard";
enum EventField { WallTime = 1, EventStep = 2, FileVersion = 3, EventSummary = 5 };

std::string maskedChecksum(std::string_view bytes) {
    return bytesOfNumber(std::rotr(crc32c::Crc32c(bytes.data(), bytes.size()), 15) + 0xa282ead8U);
}

// A TFRecord.
std::string framed(const ProtobufMessage& event) {
    const auto size = bytesOfNumber<std::uint64_t>(event.bytes().size());
    return size + maskedChecksum(size) + event.bytes() + maskedChecksum(event.bytes());
}

std::string scalarsRecord(double time, std::int64_t step, const Results& scalars) {
    enum ValueField { Tag = 1, SimpleValue = 2 };
    ProtobufMessage summary;
    for (const auto& [tag, value] : scalars)
        if (!std::isnan(value))
            summary.addMessage(1,
                               ProtobufMessage().addBytes(Tag, tag).addFloat(SimpleValue, static_cast<float>(value)));
    return framed(
        ProtobufMessage().addDouble(WallTime, time).addInteger(EventStep, step).addMessage(EventSummary, summary));
}

Results scalarsOf(const StepEvent& step) {
    Results scalars{{"train/loss", step.loss},
                    {"train/learning_rate", step.learningRate},
                    {"train/grad_norm", step.gradientNorm},
                    {"train/samples_per_second", step.examplesPerSecond},
                    {"train/epoch", static_cast<double>(step.epoch)}};
    mergeResults(scalars, step.metrics, "train/");
    return scalars;
}

// An evaluation's other metrics are of the epoch's training rows so far.
Results scalarsOf(const EvalEvent& evaluation) {
    Results scalars;
    for (const auto& [name, value] : evaluation.metrics) {
        const auto rest = name.substr(name.find('_') + 1);
        scalars.emplace_back(name.starts_with("valid_")  ? "eval/" + rest
                             : name.starts_with("test_") ? "test/" + rest
                                                         : "epoch/" + name,
                             value);
    }
    return scalars;
}

// 0 if run.json does not say.
double startTimeOf(const RunInfo& info) {
    std::chrono::sys_seconds start;
    std::istringstream(info.created) >> std::chrono::parse("%FT%T%z", start);
    return static_cast<double>(start.time_since_epoch().count());
}

}

TensorBoardWriter::TensorBoardWriter(const fs::path& folder, const fs::path& run, const RunInfo& info,
                                     const Watcher& watcher)
    : m_start(startTimeOf(info)) {
    fs::create_directories(folder);
    checkHoldsNoLinks(folder);
    for (const auto& entry : fs::directory_iterator(folder))
        if (const auto name = entry.path().filename().string();
            name.starts_with(eventFileStart) && name.ends_with(eventFileEnd))
            fs::remove(entry.path());
    // A running TensorBoard reads each name once, and in their order. So the name has the time, to the microsecond.
    const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
    m_file =
        std::make_unique<OutputFile>(folder / std::format("{}{:.6f}{}", eventFileStart, now.count(), eventFileEnd));
    m_file->write(framed(ProtobufMessage().addDouble(WallTime, m_start).addBytes(FileVersion, "brain.Event:2")));

    EventReader reader(run);
    for (bool more = true; more;) {
        watcher.report({"Writing the curves"});
        const auto news = reader.poll(EventReader::handful);
        more = news.more;
        std::string records;
        for (const auto& event : news.events) records += recordOf(event);
        m_file->write(records);
    }
}

std::string TensorBoardWriter::recordOf(const Event& event) const {
    const auto recordFor = [&](const auto& each) {
        return scalarsRecord(m_start + each.seconds, each.step, scalarsOf(each));
    };
    if (const auto* step = std::get_if<StepEvent>(&event)) return recordFor(*step);
    if (const auto* evaluation = std::get_if<EvalEvent>(&event)) return recordFor(*evaluation);
    return "";
}

void TensorBoardWriter::add(const Event& event) { m_file->write(recordOf(event)); }

void exportRunsToTensorBoard(const std::vector<fs::path>& runs, const fs::path& folder, const Watcher& watcher) {
    checkIsNewOrEmptyFolder(folder);
    replaceFolder(resolvePath(folder), [&](const fs::path& partial) {
        for (const auto& run : runs)
            TensorBoardWriter(runs.size() == 1 ? partial : partial / resolvePath(run).filename(), run, readRunInfo(run),
                              watcher)
                .sync();
    });
}

std::size_t exportToTensorBoard(const fs::path& source, const fs::path& folder, Strings& problems,
                                const Watcher& watcher) {
    const auto runs = fs::is_directory(source) ? listRuns(source, &problems) : Runs();
    if (runs.empty())
        throw InputError({.file = source,
                          .cause = problems.empty() ? "There is no run here, and only a run has curves" : problems[0],
                          .remedy = problems.empty() ? "Name a run, or a folder of runs" : ""});
    std::vector<fs::path> folders;
    std::ranges::transform(runs, std::back_inserter(folders), &RunSummary::folder);
    exportRunsToTensorBoard(folders, folder, watcher);
    return runs.size();
}

}
