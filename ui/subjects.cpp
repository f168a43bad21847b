#include "ui/subjects.h"

#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/config/config_file.h"
#include "core/config/example.h"
#include "core/config/values.h"
#include "core/config/yaml_edit.h"
#include "core/data/proposal.h"
#include "core/data/table.h"
#include "ui/common/text.h"

#include <QFileInfo>

namespace trainyard::ui {
namespace {

namespace fs = std::filesystem;

fs::path ownRunsFolder() { return homeFolder() / "Trainyard" / "runs"; }

fs::path writableOrOwn(const fs::path& folder, const fs::path& runs) {
    return QFileInfo(toQt(folder)).isWritable() ? runs : ownRunsFolder();
}

// A run's config.yaml is its record, so it opens as a draft for the next run.
Workbench::Subject runSubject(const fs::path& run) {
    const auto file = run / "config.yaml";
    const auto text = fs::exists(file) ? readConfigText(file) : toYaml(configFrom(readRunInfo(run).settings));
    return {.config = {text, file}, .runsFolder = writableOrOwn(run.parent_path(), run.parent_path()), .run = run};
}

std::optional<Workbench::Subject> folderSubject(const fs::path& folder) {
    if (isRunFolder(folder)) return runSubject(folder);
    const bool isCheckpoint = isCheckpointFolder(folder);
    const auto checkpoints = isCheckpoint ? folder.parent_path() : folder;
    if (!isCheckpoint && listCheckpoints(folder).empty()) {
        if (!listRuns(folder).empty()) return std::nullopt;
        throw InputError({.file = folder, .cause = "This folder holds no run and no checkpoint"});
    }
    Workbench::Subject subject{
        .config = {.file = folder / "trainyard.yaml"}, .runsFolder = ownRunsFolder(), .checkpoints = checkpoints};
    if (isRunFolder(checkpoints.parent_path()))
        subject = runSubject(checkpoints.parent_path());
    else if (isCheckpoint)
        subject.config.text = withSetting("", "model.base", yamlText(folder.string()));
    if (isCheckpoint) subject.model = folder;
    return subject;
}

}

std::optional<Workbench::Subject> subjectAt(const fs::path& given) {
    const auto path = resolvePath(given);
    const auto folder = path.parent_path();
    if (fs::is_directory(path)) return folderSubject(path);
    if (isRunFolder(folder) && (path.filename() == "config.yaml" || path.filename() == "run.json"))
        return runSubject(folder);
    if (isDataFile(path))
        return Workbench::Subject{.config = {proposeConfig(path), folder / (path.stem().string() + ".yaml")},
                                  .runsFolder = ownRunsFolder()};
    if (const auto extension = lowerAscii(path.extension().string()); extension != ".yaml" && extension != ".yml")
        loadConfig(path);  // so that a spreadsheet or a picture is refused, and not shown as broken YAML
    return Workbench::Subject{.config = {readConfigText(path), path, true},
                              .runsFolder = writableOrOwn(folder, folder / "runs")};
}

Workbench::Subject exampleSubject() {
    const auto file = unpackExample();
    return {.config = {readConfigText(file), file}, .runsFolder = ownRunsFolder()};
}

}
