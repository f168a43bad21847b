#include "core/tasks/proposal.h"

#include "core/config/values.h"
#include "core/config/yaml_edit.h"
#include "core/data/columns.h"
#include "core/tasks/generation/pairs.h"

#include <algorithm>
#include <set>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

// A separator is likely if the pieces of some cell each stand alone in other cells.
std::string likelySeparator(const Strings& cells) {
    const std::set<std::string> whole(cells.begin(), cells.end());
    for (const auto* separator : {",", ";", "|"}) {
        for (const auto& cell : whole) {
            const auto parts = labelsIn(cell, separator);
            if (parts.size() > 1 && std::ranges::all_of(parts, [&](const auto& part) { return whole.contains(part); }))
                return separator;
        }
    }
    return "";
}

// Labels repeat, and are seldom sentences.
bool holdsSentences(const Strings& cells) {
    const std::set<std::string> distinct(cells.begin(), cells.end());
    const auto isSentence = [](const std::string& cell) {
        return cell.size() > 24 || std::ranges::count(cell, ' ') > 2;
    };
    return distinct.size() * 4 > cells.size() && std::ranges::count_if(cells, isSentence) * 2 > std::ssize(cells);
}

void proposeColumns(Table table, Config& config) {
    auto& data = config.data;
    const auto unread = table;
    settleHeader(table, data);
    const auto guess = guessColumns(table, data);
    const bool hasTarget = std::ranges::any_of(table.columns, [](const TableColumn& column) {
        return isTargetName(column.name) && holdsSentences(column.cells);
    });
    if (hasTarget || (table.columns.size() == 2 && holdsSentences(table.columns[guess.label].cells))) {
        config.task = "generation";
        settleHeader(table = unread, data, Purpose::Generation);
        try {
            data = withPairColumns(table, data);
        } catch (const InputError&) {
            data.text = {referenceTo(table, guess.text)};  // the user picks among the columns
        }
    } else {
        data.text = {referenceTo(table, guess.text)};
        data.label = {referenceTo(table, guess.label)};
        data.labelSeparator = likelySeparator(table.columns[guess.label].cells);
    }
    if (table.delimited) data.header = table.hasHeader;
}

fs::path sibling(const fs::path& file, const Strings& stems) {
    const auto name = file.filename().string();
    if (!name.starts_with("train")) return {};
    for (const auto& stem : stems)
        if (auto other = stem + name.substr(5); fs::exists(file.parent_path() / other)) return other;
    return {};
}

}

std::string proposeConfig(const fs::path& dataFile) {
    Config config;
    auto& data = config.data;
    proposeColumns(readTable(dataFile, data), config);
    config.name = (dataFile.stem() == "train" ? dataFile.parent_path().filename() : dataFile.stem()).string();
    data.train = dataFile.filename();
    data.valid = sibling(dataFile, {"valid", "validation", "val", "dev"});
    data.test = sibling(dataFile, {"test"});

    std::string text;
    for (const auto& field : fields())
        if (const auto value = yamlValue(config, field); value != yamlValue({}, field))
            text = withSetting(text, field.key, value);
    return text;
}

}
