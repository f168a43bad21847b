#include "core/tasks/proposal.h"

#include "core/base/files.h"
#include "core/config/config_file.h"
#include "core/config/values.h"
#include "core/config/yaml_edit.h"
#include "core/data/columns.h"
#include "core/tasks/choice.h"

#include <format>
#include <regex>
#include <set>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

fs::path sibling(const fs::path& file, const Strings& stems) {
    const auto name = file.filename().string();
    if (!name.starts_with("train")) return {};
    for (const auto& stem : stems)
        if (auto other = stem + name.substr(5); fs::exists(file.parent_path() / other)) return other;
    return {};
}

void addSiblings(DataConfig& data) {
    const auto beside = [&](const Strings& stems) {
        const auto name = sibling(data.train, stems);
        return name.empty() ? name : data.train.parent_path() / name;
    };
    data.valid = beside({"valid", "validation", "val", "dev"});
    data.test = beside({"test"});
}

// A folder of splits stands for its training file, since reading all its files would train on the test rows.
fs::path trainingFileIn(const fs::path& path) {
    if (!fs::is_directory(path)) return path;
    static const std::regex heldOutName(R"(([^a-z]|^)(test|valid|validation|val|dev)([^a-z]|$))", std::regex::icase);
    const auto files = filesAt(path);
    const auto heldOut = std::ranges::find_if(
        files, [](const fs::path& file) { return std::regex_search(file.filename().string(), heldOutName); });
    if (heldOut == files.end()) return path;
    const auto isTrain = [](const fs::path& file) { return file.filename().string().starts_with("train."); };
    if (std::ranges::count_if(files, isTrain) == 1) return *std::ranges::find_if(files, isTrain);
    throw InputError(
        {.file = path,
         .cause = std::format("This folder holds {}, which would be trained on", heldOut->filename().string()),
         .remedy = "Name the training file, or a folder that holds only training files"});
}

// Competitions give test rows without their answers.
bool lacksColumns(const fs::path& other, const Config& config, const TaskDefinition& task) {
    auto withOther = config;
    withOther.data.train = other;
    TrainingFile file(config);
    TrainingFile otherFile(withOther);
    try {
        return task.previewTable(otherFile).columns.size() < task.previewTable(file).columns.size();
    } catch (const InputError&) {
        return true;
    }
}

// Says which files are used although the user did not name them, and drops those that cannot be meant.
void settleSiblings(Config& config, const DataConfig& found, const TaskDefinition& task) {
    const bool holdsOutRows = config.given("data.valid_fraction") || config.train.folds > 0;
    for (const auto& [key, member] : {std::pair{"data.valid", &DataConfig::valid}, {"data.test", &DataConfig::test}}) {
        auto& file = config.data.*member;
        if (file.empty() || file != found.*member || config.given(key)) continue;
        const auto notice = file.filename().string() + " lies beside the training file, ";
        if (member == &DataConfig::valid && holdsOutRows) {
            file.clear();
        } else if (lacksColumns(file, config, task)) {
            config.notices.push_back(notice + "but lacks some of its columns, and is not used");
            file.clear();
        } else {
            config.notices.push_back(
                std::format("{0}and is used as {1}. To do without it, add --set {1}=null", notice, key));
        }
    }
}

// Whether a column cannot be the texts or the labels: it has one value, or an id on every row.
bool isConstantOrIds(const Strings& cells) {
    constexpr std::size_t fewestRows = 20;  // fewer labels or words might all differ by chance
    const std::set<std::string_view> distinct(cells.begin(), cells.end());
    const auto isCode = [](const std::string& cell) { return safeFileName(cell) == cell && !cell.empty(); };
    if (cells.size() < fewestRows) return false;
    return distinct.size() == 1 || (distinct.size() == cells.size() && std::ranges::all_of(cells, isCode));
}

// Takes the proposed text and label columns if the file has more, but no other could be meant.
void adoptEvidentColumns(Config& config, const DataConfig& proposed, const TaskDefinition& task) {
    auto& data = config.data;
    if (!data.sources().empty() || !data.label.empty() || proposed.sources().size() != 1 || proposed.label.size() != 1)
        return;
    TrainingFile file(config);
    const auto table = task.previewTable(file);
    if (guessColumns(table, data).certain) return;
    const auto text = findColumn(table, proposed.text.front(), "data.text");
    const auto label = findColumn(table, proposed.label.front(), "data.label");
    for (std::size_t column = 0; column < table.columns.size(); ++column)
        if (isConstantOrIds(table.columns[column].cells) != (column != text && column != label)) return;
    data.text = proposed.text;
    data.label = proposed.label;
    config.notices.push_back(
        std::format("data.text is taken to be {} and data.label {}, since the other columns are ids or never change",
                    yamlValue(config, fieldFor("data.text")), yamlValue(config, fieldFor("data.label"))));
}

std::string nameFor(const fs::path& dataFile) {
    return (dataFile.stem() == "train" ? dataFile.parent_path().filename() : dataFile.stem()).string();
}

}

std::string proposeConfig(const fs::path& dataFile) {
    Config config;
    auto& data = config.data;
    data.train = dataFile;
    const auto unset = config;
    TrainingFile file(unset);
    chooseTask(file).task->proposeSettings(file, config);
    config.name = nameFor(dataFile);
    config.train.recipe = "auto";
    addSiblings(data);
    for (auto* path : {&data.train, &data.valid, &data.test}) *path = path->filename();

    std::string text;
    for (const auto& field : fields())
        if (const auto value = yamlValue(config, field); value != yamlValue({}, field))
            text = withSetting(text, field.key, value);
    return text;
}

Config configForData(const fs::path& dataFile, const Strings& assignments) {
    Config config;
    auto& data = config.data;
    data.train = trainingFileIn(resolvePath(dataFile));
    if (!fs::exists(data.train)) throw InputError({.file = dataFile, .cause = "There is no such file"});
    config.name = nameFor(data.train);
    config.train.recipe = "auto";
    addSiblings(data);
    const auto found = data;
    for (const auto& assignment : assignments) assign(config, assignment);

    // A proposal guesses, for the user to check. Here unclear columns stay unset, so that reading refuses the file.
    auto proposed = config;
    TrainingFile file(config);
    const auto& task = *chooseTask(file).task;
    task.proposeSettings(file, proposed);
    settleSiblings(config, found, task);
    adoptEvidentColumns(config, proposed.data, task);
    const bool sameColumn = data.label.empty() || data.label == proposed.data.label;
    const auto& separator = proposed.data.labelSeparator;
    if (data.labelSeparator.empty() && !separator.empty() && config.task != "single_label" && sameColumn) {
        data.labelSeparator = separator;
        config.notices.push_back(std::format("Labels that hold {} are taken to be lists of labels. If each is one "
                                             "label, add --set task=single_label",
                                             inQuotes(separator)));
    }
    return config;
}

}
