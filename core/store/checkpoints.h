#pragma once

#include "core/store/run_info.h"

namespace trainyard {

enum class CheckpointKind { TopK, Periodic, Last, Export, Manual };

std::string kindName(CheckpointKind kind);

// What checkpoint.json holds, and what a listing adds.
struct CheckpointInfo {
    std::string name;
    CheckpointKind kind = CheckpointKind::Last;
    std::string runId;
    std::int64_t sequence = 0;  // the order of saving, since names and file times are not reliable
    std::int64_t epoch = 0;     // from 1
    std::int64_t batches = 0;   // trained since the start of the run
    std::int64_t step = 0;
    std::string monitor;  // as configured
    std::string matchedMonitor;
    bool largerBetter = true;
    std::optional<double> value;  // finite, and only if exactly these weights were evaluated
    Results metrics;
    bool resumable = false;
    double threshold = 0.5;
    bool labelsByPosition = false;
    Facts settings;               // how to read and score data as the run did
    std::string baseFolder;       // for an adapter whose base model is a folder: that, relative to here
    std::string baseFingerprint;  // for an adapter

    std::filesystem::path folder;
    std::int64_t rank = 0;  // from 1 among the top-k ones, else 0
    std::uintmax_t bytes = 0;
    bool pinned = false;    // rotation leaves it alone
    bool readOnly = false;  // another program wrote it, and only its name says what it is

    Results thresholds;      // by label, if each has its own
    Strings trainingHeader;  // see DataConfig

    bool superseded = false;  // the run has gone back to before it; see rewinding.h
    bool borrowed = false;    // it is listed for a copy of the run that owns it

    std::vector<std::pair<std::string, std::string>> formerLabels;  // see LabelSet::formerNames

    Facts origin;  // the base model and the size of the data, for the model card; see train/origin.h

    std::optional<double> leastConfidence;  // of an export: answers below it are marked as unsure
};

using Checkpoints = std::vector<CheckpointInfo>;

// In a cross-validated run's checkpoint: the logits that the folds' models gave their held-out rows at this step.
inline constexpr const char* outOfFoldFile = "out_of_fold.safetensors";
inline constexpr const char* outOfFoldTensor = "logits";

bool isCheckpointFolder(const std::filesystem::path& folder);
// Throws InputError.
CheckpointInfo readCheckpointInfo(const std::filesystem::path& folder);
void writeCheckpointInfo(const std::filesystem::path& folder, const CheckpointInfo& info);

// The better value first; on a tie, the one reached earlier.
bool ranksAbove(const CheckpointInfo& first, const CheckpointInfo& second);
// The complete checkpoints of a run, or of a plain folder of them: ranked ones first, then the newest first, and
// superseded ones last. Any that cannot be read are left out, and described in `problems`.
Checkpoints listCheckpoints(const std::filesystem::path& runOrFolder, Strings* problems = nullptr);
// Sorts them as listCheckpoints does, and numbers the ranked ones.
void rankCheckpoints(Checkpoints& listed);
// The same for any other metric. Those that lack it come last, with no rank.
Checkpoints rankedBy(Checkpoints listed, const std::string& metric);
// Every metric that any of them has, those of validation first.
Strings metricNamesOf(const Checkpoints& listed);
// Whether nothing has been saved, deleted or pinned between two listings.
bool sameCheckpoints(const Checkpoints& first, const Checkpoints& second);
// The first-ranked one, else the newest.
std::optional<CheckpointInfo> bestCheckpoint(const Checkpoints& listed);
// The same for a folder of them, without checking or measuring the others.
std::optional<CheckpointInfo> findBestCheckpoint(const std::filesystem::path& folder);
// Superseded ones don't count.
std::optional<CheckpointInfo> newestResumable(const Checkpoints& listed);
// Throws InputError with the names that there are.
CheckpointInfo checkpointNamed(const Checkpoints& listed, const std::string& name);
// Returns a run's best checkpoint, and any other path unchanged. Throws InputError for a run with no checkpoint.
std::filesystem::path modelFolderOf(const std::filesystem::path& runOrModel);

bool isPinned(const std::filesystem::path& checkpoint);
// Throws InputError for a borrowed one, and for `last`, which is rewritten rather than rotated.
void setPinned(const CheckpointInfo& checkpoint, bool pinned);
// Deletes only a folder that listCheckpoints shows and that is not borrowed, and returns it.
CheckpointInfo deleteCheckpoint(const std::filesystem::path& runOrFolder, const std::string& name);

}
