#include "core/train/run_corrections.h"

#include "core/base/digest.h"
#include "core/base/error.h"
#include "core/base/files.h"

namespace trainyard {

std::string storedCorrectionsOf(const std::filesystem::path& run, const RunInfo& info) {
    const auto hash = info.data.find("corrections");
    if (hash == info.data.end()) return "";
    const auto file = correctionsCopyOf(run);
    const bool isThere = std::filesystem::is_regular_file(file);
    auto text = isThere ? readFile(file) : "";
    if (sha256(text) != hash->second)
        throw InputError(
            {.file = file,
             .cause = isThere ? "The run's copy of its corrections has changed since it was started"
                              : "The run's copy of its corrections has gone",
             .remedy = "Put it back, or start a new run from its weights, with model.base set to this run"});
    return text;
}

Corrections correctionsOfRun(const std::filesystem::path& run) {
    return parseCorrections(storedCorrectionsOf(run, readRunInfo(run)), correctionsCopyOf(run));
}

}
