#include "core/store/checkpoints.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/store/checkpoint_folder.h"
#include "core/store/links.h"
#include "core/store/rewinding.h"

#include <array>
#include <format>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

constexpr int checkpointFormat = 1;
constexpr const char* pinFile = ".pinned";
constexpr std::array kindNames{"topk", "periodic", "last", "export", "manual"};

CheckpointInfo infoFrom(const Json& json) {
    const auto text = [&](const char* key) { return valueOr<std::string>(json, key, ""); };
    const auto whole = [&](const char* key) { return wholeOrZero(json, key); };
    const auto* kind = std::ranges::find(kindNames, text("kind"));
    const double value = numberOrNan(json.value("value", Json()));
    return {.kind = kind == kindNames.end() ? CheckpointKind::Export
                                            : static_cast<CheckpointKind>(kind - kindNames.begin()),
            .runId = text("run_id"),
            .sequence = whole("sequence"),
            .epoch = whole("epoch"),
            .batches = whole("batches"),
            .step = whole("step"),
            .monitor = text("monitor"),
            .matchedMonitor = text("matched_monitor"),
            .largerBetter = valueOr(json, "larger_better", true),
            .value = std::isfinite(value) ? std::optional(value) : std::nullopt,
            .metrics = resultsFrom(json.value("metrics", Json::object())),
            .resumable = valueOr(json, "resumable", false),
            .threshold = numberOr(json, "threshold", 0.5, 0, 1),
            .labelsByPosition = valueOr(json, "labels_by_position", false),
            .settings = withReadingVersion(valueOr(json, "settings", Facts())),
            .baseFolder = text("base_folder"),
            .baseFingerprint = text("base_fingerprint"),
            .thresholds = resultsFrom(valueOr(json, "thresholds", Json::object())),
            .trainingHeader = valueOr(json, "training_header", Strings()),
            .formerLabels = valueOr(json, "former_labels", decltype(CheckpointInfo::formerLabels)()),
            .origin = valueOr(json, "origin", Facts()),
            .leastConfidence = json.contains("min_confidence")
                                   ? std::optional(numberOr(json, "min_confidence", 0.0, 0, 1))
                                   : std::nullopt};
}

// The names and sizes of all the other files.
Json manifestOf(const fs::path& folder) {
    std::map<std::string, std::uintmax_t> sizes;
    for (const auto& entry : fs::recursive_directory_iterator(folder))
        if (entry.is_regular_file())
            sizes[entry.path().lexically_relative(folder).generic_string()] = entry.file_size();
    return sizes;
}

void checkWhole(const fs::path& folder, const Json& manifest) {
    for (const auto& [name, size] : manifest.items()) {
        if (climbs(name)) throw InputError({.file = folder, .cause = "This checkpoint lists a file outside itself"});
        std::error_code missing;
        const bool editable = name.ends_with("config.json");  // users may edit a label or a base model's path
        if (const auto actual = fs::file_size(folder / name, missing); missing || (size != actual && !editable))
            throw InputError({.file = folder,
                              .cause = std::format("This checkpoint is damaged: {} is {}", name,
                                                   missing ? "missing" : "not the size that it was saved with")});
    }
}

bool isRanked(const CheckpointInfo& info) {
    return info.kind == CheckpointKind::TopK && info.value && !info.superseded;
}

std::vector<fs::path> checkpointFoldersIn(const fs::path& folder) {
    std::vector<fs::path> found;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(folder, ignored))
        if (const auto& path = entry.path();
            !entry.is_symlink(ignored) && !path.filename().string().starts_with('.') && isCheckpointFolder(path))
            found.push_back(path);
    return found;
}

Checkpoints readCheckpointsIn(const fs::path& folder, Strings* problems) {
    Checkpoints listed;
    std::error_code ignored;
    for (const auto& path : checkpointFoldersIn(folder)) {
        try {
            checkHoldsNoLinks(path);
            listed.push_back(readCheckpointInfo(path));
        } catch (const InputError& error) {
            if (problems && fs::exists(path, ignored)) problems->emplace_back(error.what());
        }
    }
    return listed;
}

Checkpoints readCheckpointsOf(const fs::path& run, Strings* problems) {
    const auto info = readRunInfo(run);
    const auto folder = checkpointFolderOf(run, info);
    auto listed = readCheckpointsIn(folder.path, problems);
    if (folder.isOwn) return listed;
    if (problems && !wasUsedForCheckpoints(folder.path))
        problems->emplace_back(missingCheckpointFolder(folder.path).what());
    // The owner may have trained further since this copy was made.
    const auto reached = stepReached(run, info);
    std::erase_if(listed, [&](const CheckpointInfo& each) { return each.runId != info.id || each.step > reached; });
    for (auto& each : listed) each.borrowed = true;
    return listed;
}

void checkIsNotBorrowed(const CheckpointInfo& checkpoint) {
    if (checkpoint.borrowed)
        throw InputError({.file = checkpoint.folder,
                          .cause = "This belongs to the run that this one was copied from, so it stays as it is",
                          .remedy = "To change it all the same, name that run or the checkpoint folder itself"});
}

}

std::string kindName(CheckpointKind kind) { return kindNames.at(static_cast<std::size_t>(kind)); }

bool isCheckpointFolder(const fs::path& folder) {
    std::error_code ignored;
    return fs::exists(folder / "checkpoint.json", ignored);
}

CheckpointInfo readCheckpointInfo(const fs::path& folder) {
    const auto file = folder / "checkpoint.json";
    try {
        const auto json = readVersionedJson(file, checkpointFormat);
        checkWhole(folder, json.value("files", Json::object()));
        auto info = infoFrom(json);
        info.folder = resolvePath(folder);
        info.name = info.folder.filename().string();
        info.bytes = folderSize(folder);
        info.pinned = isPinned(folder);
        info.superseded = isSuperseded(folder);
        return info;
    } catch (const Json::exception& error) {
        throw InputError({.file = file, .cause = std::string("This is damaged: ") + error.what()});
    }
}

void writeCheckpointInfo(const fs::path& folder, const CheckpointInfo& info) {
    Json json{{"format_version", checkpointFormat},
              {"kind", kindName(info.kind)},
              {"run_id", info.runId},
              {"sequence", info.sequence},
              {"epoch", info.epoch},
              {"batches", info.batches},
              {"step", info.step},
              {"monitor", info.monitor},
              {"matched_monitor", info.matchedMonitor},
              {"larger_better", info.largerBetter},
              {"value", info.value.value_or(NAN)},
              {"metrics", toJson(info.metrics)},
              {"resumable", info.resumable},
              {"threshold", info.threshold},
              {"labels_by_position", info.labelsByPosition},
              {"settings", info.settings},
              {"files", manifestOf(folder)}};
    if (!info.thresholds.empty()) json["thresholds"] = toJson(info.thresholds);
    if (!info.trainingHeader.empty()) json["training_header"] = info.trainingHeader;
    // Given as it is, a list of pairs of texts would become an object.
    for (const auto& [former, now] : info.formerLabels) json["former_labels"].push_back(Json::array({former, now}));
    if (!info.origin.empty()) json["origin"] = info.origin;
    if (info.leastConfidence) json["min_confidence"] = *info.leastConfidence;
    if (!info.baseFolder.empty()) json["base_folder"] = info.baseFolder;
    if (!info.baseFingerprint.empty()) json["base_fingerprint"] = info.baseFingerprint;
    writeFile(folder / "checkpoint.json", jsonText(json));
}

bool ranksAbove(const CheckpointInfo& first, const CheckpointInfo& second) {
    const auto key = [](const CheckpointInfo& info) {
        return std::pair(info.value.value_or(0) * (info.largerBetter ? -1 : 1), info.batches);
    };
    return key(first) < key(second);
}

Checkpoints listCheckpoints(const fs::path& runOrFolder, Strings* problems) {
    auto listed =
        isRunFolder(runOrFolder) ? readCheckpointsOf(runOrFolder, problems) : readCheckpointsIn(runOrFolder, problems);
    rankCheckpoints(listed);
    return listed;
}

void rankCheckpoints(Checkpoints& listed) {
    std::ranges::sort(listed, [](const CheckpointInfo& first, const CheckpointInfo& second) {
        if (first.superseded != second.superseded) return second.superseded;
        if (isRanked(first) != isRanked(second)) return isRanked(first);
        return isRanked(first) ? ranksAbove(first, second) : first.sequence > second.sequence;
    });
    for (std::int64_t i = 0; i < std::ssize(listed) && isRanked(listed[i]); ++i) listed[i].rank = i + 1;
}

Checkpoints rankedBy(Checkpoints listed, const std::string& metric) {
    for (auto& info : listed) {
        const auto value = valueOf(info.metrics, metric);
        if (metric != info.matchedMonitor) info.largerBetter = largerIsBetter(metric);
        info.matchedMonitor = metric;
        info.value = value && std::isfinite(*value) ? value : std::nullopt;
        info.rank = 0;
    }
    std::ranges::stable_sort(listed, [](const CheckpointInfo& first, const CheckpointInfo& second) {
        return first.value && (!second.value || ranksAbove(first, second));
    });
    for (std::int64_t i = 0; i < std::ssize(listed) && listed[i].value; ++i) listed[i].rank = i + 1;
    return listed;
}

Strings metricNamesOf(const Checkpoints& listed) {
    Results all;
    for (const auto& info : listed) mergeResults(all, info.metrics);
    auto names = namesOf(all);
    std::ranges::stable_partition(names, [](const std::string& name) { return name.starts_with("valid_"); });
    return names;
}

bool sameCheckpoints(const Checkpoints& first, const Checkpoints& second) {
    const auto key = [](const CheckpointInfo& info) {
        return std::tie(info.name, info.sequence, info.step, info.pinned, info.superseded, info.borrowed);
    };
    return std::ranges::equal(first, second, {}, key, key);
}

std::optional<CheckpointInfo> findBestCheckpoint(const fs::path& folder) {
    try {
        Checkpoints unchecked;
        for (const auto& path : checkpointFoldersIn(folder))
            if (const auto file = path / "checkpoint.json"; !fs::is_symlink(file)) {
                unchecked.emplace_back(infoFrom(readJsonObject(file))).folder = path;
                unchecked.back().superseded = isSuperseded(path);
            }
        if (unchecked.empty()) return std::nullopt;
        rankCheckpoints(unchecked);
        checkHoldsNoLinks(unchecked.front().folder);
        auto best = readCheckpointInfo(unchecked.front().folder);
        best.rank = unchecked.front().rank;
        return best;
    } catch (const std::exception&) {
        return bestCheckpoint(listCheckpoints(folder));  // skips damaged checkpoints
    }
}

std::optional<CheckpointInfo> bestCheckpoint(const Checkpoints& listed) {
    return listed.empty() ? std::nullopt : std::optional(listed.front());
}

std::optional<CheckpointInfo> newestResumable(const Checkpoints& listed) {
    std::optional<CheckpointInfo> newest;
    for (const auto& info : listed)
        if (info.resumable && !info.superseded && (!newest || info.sequence > newest->sequence)) newest = info;
    return newest;
}

CheckpointInfo checkpointNamed(const Checkpoints& listed, const std::string& name) {
    Strings names;
    for (const auto& info : listed) {
        if (info.name == name) return info;
        names.push_back(info.name);
    }
    throw InputError({.cause = std::format("There is no checkpoint named {}", inQuotes(name)),
                      .remedy = names.empty() ? "There are none at all" : "There are " + listOf(names)});
}

fs::path modelFolderOf(const fs::path& runOrModel) {
    if (!isRunFolder(runOrModel)) return runOrModel;
    if (const auto folder = checkpointFolderOf(runOrModel, readRunInfo(runOrModel));
        !folder.isOwn && !wasUsedForCheckpoints(folder.path))
        throw missingCheckpointFolder(folder.path);
    Strings problems;
    const auto best = bestCheckpoint(listCheckpoints(runOrModel, &problems));
    if (!problems.empty())  // a damaged checkpoint might have been the best one
        throw InputError({.cause = problems.front(), .remedy = "Remove it, or name the checkpoint that you want"});
    if (!best) throw InputError({.file = runOrModel, .cause = "This run has no checkpoint"});
    return best->folder;
}

bool isPinned(const fs::path& checkpoint) {
    std::error_code ignored;
    return fs::exists(checkpoint / pinFile, ignored);
}

void setPinned(const CheckpointInfo& checkpoint, bool pinned) {
    if (checkpoint.readOnly)
        throw InputError({.file = checkpoint.folder, .cause = "This is not one of Trainyard's to change"});
    checkIsNotBorrowed(checkpoint);
    if (pinned && checkpoint.kind == CheckpointKind::Last)
        throw InputError({.file = checkpoint.folder,
                          .cause = "last is rewritten as the run goes on, so it cannot be pinned",
                          .remedy = "Export it to keep these weights"});
    if (pinned)
        replaceFile(checkpoint.folder / pinFile, "");
    else
        fs::remove(checkpoint.folder / pinFile);
}

CheckpointInfo deleteCheckpoint(const fs::path& runOrFolder, const std::string& name) {
    auto info = checkpointNamed(listCheckpoints(runOrFolder), name);
    checkIsNotBorrowed(info);
    if (isRunFolder(runOrFolder)) {
        const auto run = readRunInfo(runOrFolder);
        const auto inside = fs::canonical(info.folder).lexically_relative(fs::canonical(runOrFolder));
        if (info.runId != run.id && *inside.begin() == "..")
            throw InputError(
                {.file = info.folder, .cause = "This is outside the run and belongs to another, so it stays"});
    }
    removeFolder(info.folder);
    return info;
}

}
