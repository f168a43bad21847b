#include "core/store/links.h"

#include "core/base/error.h"
#include "core/data/corrections.h"

#include <algorithm>
#include <set>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

// Reading a pipe would wait for ever.
void checkIsPlain(const fs::directory_entry& entry) {
    std::error_code gone;
    const bool isLink = entry.is_symlink(gone);
    if (isLink || entry.is_other(gone))
        throw InputError(
            {.file = entry.path(),
             .cause = isLink ? "This is a link, and none is followed in a run" : "This is not a plain file",
             .remedy = "Put the real one in its place. checkpoint.folder can keep checkpoints elsewhere"});
}

}

bool climbs(const fs::path& path) { return path.has_root_path() || std::ranges::count(path, "..") > 0; }

void checkRunHasNoLinks(const fs::path& run) {
    static const std::set<fs::path> ours{".lock",           "base",       "config.yaml",      "events.superseded.jsonl",
                                         "events.jsonl",    "federation", "labels.json",      "notes.json",
                                         "run.json",        "train.log",  "test_report.json", "held_out_rows",
                                         runCorrectionsName};
    std::error_code gone;
    for (const auto& entry : fs::directory_iterator(run, gone))
        if (ours.contains(entry.path().filename())) checkIsPlain(entry);
}

void checkHoldsNoLinks(const fs::path& folder) {
    std::error_code gone;  // a run may be rotating this folder away
    for (fs::recursive_directory_iterator entry(folder, gone), end; entry != end; entry.increment(gone))
        checkIsPlain(*entry);
}

void checkStaysInside(const fs::path& run, const fs::path& relative) {
    if (climbs(relative))
        throw InputError({.file = run, .cause = "This run is damaged: its checkpoint folder leads out of it"});
    std::error_code absent;
    auto path = run;
    for (const auto& part : relative) checkIsPlain(fs::directory_entry(path /= part, absent));
}

}
