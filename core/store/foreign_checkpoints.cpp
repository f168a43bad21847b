#include "core/store/foreign_checkpoints.h"

#include "core/base/files.h"
#include "core/base/numbers.h"

#include <regex>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

std::optional<CheckpointInfo> infoFromName(const std::string& name) {
    static const std::regex pattern(R"(epoch_(\d{1,7})(?:-batch_(\d{1,9})(?:-(.+)_([^_]+))?)?)");
    constexpr std::int64_t epochSpan = 1'000'000'000;  // only the order matters
    CheckpointInfo info{.name = name, .sequence = std::numeric_limits<std::int64_t>::max(), .readOnly = true};
    if (name == "best") info.kind = CheckpointKind::Export;
    if (name == "last" || name == "best") return info;
    std::smatch parts;
    if (!std::regex_match(name, parts, pattern)) return std::nullopt;

    const auto epoch = parseInteger(parts.str(1)).value_or(0);
    info.kind = parts[3].matched ? CheckpointKind::TopK : CheckpointKind::Periodic;
    info.epoch = epoch + (parts[2].matched ? 1 : 0);
    info.sequence = info.batches = epoch * epochSpan + parseInteger(parts.str(2)).value_or(0);
    info.monitor = info.matchedMonitor = parts.str(3);
    info.largerBetter = largerIsBetter(info.monitor);
    info.value = parseNumber(parts.str(4));
    if (info.value) info.metrics = {{info.monitor, *info.value}};
    return info;
}

}

Checkpoints browseCheckpoints(const fs::path& runOrFolder, Strings* problems) {
    auto listed = listCheckpoints(runOrFolder, problems);
    if (isRunFolder(runOrFolder)) return listed;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(runOrFolder, ignored)) {
        if (entry.is_symlink(ignored) || !entry.is_directory(ignored) || isCheckpointFolder(entry.path())) continue;
        auto info = infoFromName(entry.path().filename().string());
        if (!info) continue;
        info->folder = resolvePath(entry.path());
        info->bytes = folderSize(entry.path());
        listed.push_back(std::move(*info));
    }
    rankCheckpoints(listed);
    return listed;
}

}
