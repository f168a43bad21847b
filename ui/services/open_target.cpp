#include "ui/services/open_target.h"

#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/config/config_file.h"
#include "core/config/drafts.h"
#include "core/config/example.h"
#include "core/config/values.h"
#include "core/config/yaml_edit.h"
#include "core/data/corrections.h"
#include "core/erniekit/erniekit.h"
#include "core/store/foreign_checkpoints.h"
#include "core/tasks/choice.h"
#include "core/tasks/file_view.h"
#include "core/tasks/proposal.h"
#include "core/tasks/remembered_choices.h"
#include "ui/common/text.h"

namespace trainyard::ui {
namespace {

namespace fs = std::filesystem;

fs::path ifWritable(const fs::path& folder, const fs::path& workspace) { return isWritable(folder) ? workspace : ""; }

bool holdsRuns(const fs::path& folder) {
    std::error_code absent;
    return fs::exists(folder / "queue.json", absent) ||
           std::ranges::any_of(fs::directory_iterator(folder, absent),
                               [](const auto& entry) { return isRunFolder(entry.path()); });
}

OpenTarget experiment(ConfigDocument::Source config, fs::path workspace = {}) {
    OpenTarget target{OpenTarget::Kind::Experiment, config.origin, std::move(workspace), std::move(config)};
    if (const auto draft = draftFor(target.path); draft && draft->text != target.config.text)
        target.unsavedText = draft->text;
    return target;
}

OpenTarget proposal(const fs::path& data, const std::string& text) {
    return experiment({text, data.parent_path() / (data.stem().string() + ".yaml"), false, data});
}

// The start of a file that is sorted by its labels may seem to have none, so a doubt is settled by the whole.
FileView viewToOpen(const fs::path& data, const ReadingChoices& choices) {
    auto view = viewFile({data}, choices, Extent::Start);
    return view.needsAttention() && !view.isWhole ? viewFile({data}, choices, Extent::Whole) : view;
}

bool isBeyondChoices(const FileView& view) {
    return !view.isUsable && !isReadingKey(view.problem->key) && view.firstRows.rows() == 0 &&
           view.format.sheets.size() <= 1;
}

// A file goes through the import view if it cannot be read without a choice or a guess, or if it has been saved since
// its choices were made. A fault that no choice can mend, in a file with nothing to show, is thrown.
OpenTarget dataTarget(const fs::path& data) {
    if (!fs::is_directory(data))
        readFileStart(data, 0);  // for its errors, and so that no path is taken for a hub's name
    const auto remembered = recallChoices(data, FileUse::Train);
    const auto choices = remembered ? remembered->choices : ReadingChoices();
    const bool hasDraft = draftFor(data).has_value();
    const auto view = viewToOpen(data, choices);
    const bool needsView =
        remembered ? !remembered->isCurrent || !view.isUsable || view.isGuess : view.needsAttention();
    if (!remembered && isBeyondChoices(view)) throw InputError(*view.problem);
    if (needsView && !hasDraft) return {OpenTarget::Kind::Import, data};
    return importedTarget({.file = data, .choices = choices, .lacksLabels = view.lacksLabels && !hasDraft});
}

OpenTarget folderTarget(const fs::path& folder) {
    if (isRunFolder(folder))
        return {OpenTarget::Kind::Run, folder, ifWritable(folder.parent_path(), folder.parent_path())};
    if (isCheckpointFolder(folder)) return {OpenTarget::Kind::Model, folder};
    if (holdsRuns(folder)) return {OpenTarget::Kind::Workspace, folder, folder};
    if (!browseCheckpoints(folder).empty()) return {OpenTarget::Kind::Checkpoints, folder};
    if (holdsRuns(folder / "runs")) return {OpenTarget::Kind::Workspace, folder / "runs", folder / "runs"};
    if (fs::exists(folder / "config.json") || fs::exists(folder / "adapter_config.json"))
        return {OpenTarget::Kind::Model, folder};
    try {
        return dataTarget(folder);
    } catch (const InputError& error) {
        throw InputError({.file = folder,
                          .cause = "This folder holds no run, checkpoint or model, and cannot be read as data: " +
                                   error.problem().cause,
                          .remedy = error.problem().remedy});
    }
}

// Such as a .psv or a .log. A configuration may have any name too.
bool isTextOfAnotherKind(const fs::path& file) { return looksLikeText(file) && !looksLikeConfig(file); }

bool isSpreadsheetOrArchive(const std::string& extension) {
    return extension == ".xls" || extension == ".ods" || extension == ".numbers" || extension == ".zip";
}

// A run's config.yaml spells out every default, and the auto recipe would take each for the user's own choice.
std::string withoutDefaults(std::string text, const fs::path& file) {
    const auto config = parseConfig(text, file);
    for (const auto& field : fields())
        if (yamlValue(config, field) == yamlValue({}, field) && !field.isSwitch())
            text = withSetting(text, field.key, "null");
    return withSetting(text, "model.pooling", "null");
}

// An ERNIE-kit file opens as a proposal, so saving writes our YAML and leaves theirs alone.
OpenTarget translated(const fs::path& file, const fs::path& yamlFile) {
    const auto job = readErnieKit(file);
    if (job.predicts)
        throw InputError({.file = file,
                          .cause = "This is for prediction, and trains nothing",
                          .remedy = "Open the model and use Predict a File, or run trainyard --batch --param_path"});
    auto target = experiment({job.yaml, yamlFile, false, file});
    target.warnings = job.config.notices;
    return target;
}

}

OpenTarget openTargetAt(const fs::path& given) {
    const auto path = resolvePath(given);
    const auto folder = path.parent_path();
    if (fs::is_directory(path)) return folderTarget(path);
    if (isRunFolder(folder) && path.filename() == "run.json") return folderTarget(folder);
    if (isRunFolder(folder) && path.filename() == "config.yaml") return cloneTarget(folder, {});
    const auto besideData = folder / (path.stem().string() + ".yaml");
    if (!fs::exists(path) && draftFor(path))
        return experiment({"", isTrainingFile(path) ? besideData : path, false, path});
    if (correctsDataBeside(path)) return dataTarget(folder / path.stem().stem());
    if (isErnieKitFile(path)) return translated(path, besideData);
    if (isTrainingFile(path) && namesData(path)) return dataTarget(path);
    if (const auto extension = lowerAscii(path.extension().string()); extension != ".yaml" && extension != ".yml") {
        if (isTextOfAnotherKind(path)) return dataTarget(path);
        if (isSpreadsheetOrArchive(extension)) readTable(path, {});  // for its advice on how to save it
        loadConfig(path);  // so that a picture or a PDF is refused, and not shown as broken YAML
    }
    if (const auto name = path.stem().string(); isExampleName(name) && path == exampleFile(name))
        return exampleTarget(name);
    return experiment({readConfigText(path), path, true, path}, ifWritable(folder, folder / "runs"));
}

OpenTarget importedTarget(const ImportedFile& imported) {
    const auto& data = imported.file;
    if (imported.lacksLabels) {
        auto target = proposal(data, proposeBareConfig(data, imported.choices));
        target.lacksLabels = true;
        return target;
    }
    try {
        return proposal(data, proposeConfig(data, imported.choices));
    } catch (const InputError& error) {
        if (fs::is_directory(data) && !isReadingKey(error.problem().key)) throw;
        return proposal(data, proposeBareConfig(data, imported.choices));  // Setup shows the fault, and leads on
    }
}

OpenTarget exampleTarget(const std::string& name) {
    const auto file = unpackExample(name);
    return experiment({readConfigText(file), file, false, file});
}

OpenTarget cloneTarget(const fs::path& run, const std::map<std::string, std::string>& changes) {
    const auto file = run / "config.yaml";
    const auto info = readRunInfo(run);
    auto text =
        withoutChoices(fs::exists(file) ? readConfigText(file) : toYaml(configFrom(info.settings)), info.choices);
    if (changes.contains("train.recipe")) text = withoutDefaults(text, file);
    for (const auto& [key, value] : changes) text = editedConfig(text, file, fieldFor(key), value);
    auto target = experiment({text, file, false, file}, folderTarget(run).workspace);
    if (!changes.empty()) target.unsavedText.reset();  // an older draft would undo them
    return target;
}

ConfigDocument::Source untitledConfig() {
    const auto file = homeFolder() / localTime("untitled-%Y%m%d-%H%M%S.yaml");
    return {"train:\n  recipe: auto\n", file, false, file};
}

}
