#include "core/store/run_writer.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/store/checkpoint_folder.h"

#include <format>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<OutputFile> lockFolder(const fs::path& folder) {
    auto lock = std::make_unique<OutputFile>(runLockFile(folder), OutputFile::Mode::Append);
    if (!lock->tryLock())
        throw InputError({.file = folder,
                          .cause = "Another Trainyard is writing here",
                          .remedy = "Wait for it to end, or stop it first"});
    return lock;
}

}

void checkFolderIsFree(const fs::path& folder) {
    if (isRunFolder(folder))
        throw InputError({.file = folder,
                          .cause = "This folder already holds a run",
                          .remedy = "Choose another, or go on with it: trainyard --batch resume"});
    if (fs::exists(folder) && !fs::is_directory(folder))
        throw InputError({.file = folder, .cause = "This is a file", .remedy = "Name a folder for the run"});
    for (const auto& name : Strings{"config.yaml", "events.jsonl", "checkpoints", "base", "test_report.json",
                                    "held_out_rows", correctionsCopyOf({}).string()})
        if (fs::exists(folder / name))
            throw InputError({.file = folder,
                              .cause = std::format("This folder holds a {} that the run would overwrite", name),
                              .remedy = "Choose a new or empty folder"});
}

std::string runFolderName(const std::string& name) {
    auto stem = safeFileName(name).substr(0, 80);
    stem.erase(0, stem.find_first_not_of(".-"));
    return (stem.empty() ? "run" : stem) + localTime("-%Y%m%d-%H%M%S");
}

fs::path newRunFolder(const fs::path& parent, const std::string& name) {
    const auto stem = runFolderName(name);
    fs::create_directories(parent);
    auto folder = parent / stem;
    // Making the folder is what claims the name, as two runs may start in the same second.
    for (int number = 2; !fs::create_directory(folder); ++number) folder = parent / std::format("{}-{}", stem, number);
    return folder;
}

RunWriter::RunWriter(fs::path folder, RunInfo info, const std::string& configYaml, const std::string& corrections)
    : m_folder(std::move(folder)), m_info(std::move(info)) {
    fs::create_directories(m_folder);
    m_lock = lockFolder(m_folder);
    checkFolderIsFree(m_folder);
    if (!corrections.empty()) replaceFile(correctionsCopyOf(m_folder), corrections);
    saveInfo();  // before the configuration, since it is enough to resume from
    replaceFile(m_folder / "config.yaml", configYaml);
}

RunWriter::RunWriter(fs::path folder) : m_folder(std::move(folder)), m_info(readRunInfo(m_folder)) {
    m_lock = lockFolder(m_folder);
    m_info = readRunInfo(m_folder);  // its writer may have ended in between
    recoverFolders(m_folder);
}

fs::path RunWriter::claimCheckpointFolder() {
    auto folder = resolvePath(m_info.checkpointFolder, m_folder);
    fs::create_directories(folder);
    if (m_info.checkpointFolder.is_absolute() && !m_checkpointLock) {
        m_checkpointLock = lockFolder(folder);
        markOwner(folder, m_folder, m_info.id);
    }
    recoverFolders(folder);
    return folder;
}

void RunWriter::rewind(std::int64_t step, std::int64_t evaluations) {
    const auto file = m_folder / "events.jsonl";
    if (!fs::exists(file)) return;
    const auto text = readFile(file);
    std::size_t kept = 0;
    for (auto end = text.find('\n'); end != std::string::npos; end = text.find('\n', kept)) {
        if (const auto event = parseEvent(std::string_view(text).substr(kept, end - kept))) {
            const auto* update = std::get_if<StepEvent>(&*event);
            const auto* evaluation = std::get_if<EvalEvent>(&*event);
            if (update && update->step > step) break;
            if (evaluation && (evaluation->isTest || evaluation->step > step || evaluations-- == 0)) break;
        }
        kept = end + 1;
    }
    if (const auto whole = text.rfind('\n') + 1; whole > kept) {
        OutputFile superseded(m_folder / "events.superseded.jsonl", OutputFile::Mode::Append);
        superseded.write(std::string_view(text).substr(kept, whole - kept));
    }
    fs::resize_file(file, kept);
}

OutputFile& RunWriter::appendingTo(std::unique_ptr<OutputFile>& file, const char* name) const {
    if (!file) file = std::make_unique<OutputFile>(m_folder / name, OutputFile::Mode::Append);
    return *file;
}

void RunWriter::record(const Event& event) {
    const auto* message = std::get_if<MessageEvent>(&event);
    if (!message) {
        appendingTo(m_events, "events.jsonl").write(eventLine(event));
        return;
    }
    for (const auto& line : split((message->isWarning ? "Warning: " : "") + message->text, "\n"))
        appendingTo(m_log, "train.log").write(std::format("{}  {}\n", localTime("%Y-%m-%d %H:%M:%S"), line));
}

void RunWriter::syncEvents() {
    if (m_events) m_events->sync();
}

}
