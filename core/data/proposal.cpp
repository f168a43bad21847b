#include "core/data/proposal.h"

#include "core/config/values.h"
#include "core/config/yaml_edit.h"
#include "core/data/columns.h"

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
    auto table = readTable(dataFile, data);
    settleHeader(table, data);
    const auto guess = guessColumns(table, data);
    config.name = (dataFile.stem() == "train" ? dataFile.parent_path().filename() : dataFile.stem()).string();
    data.train = dataFile.filename();
    data.valid = sibling(dataFile, {"valid", "validation", "val", "dev"});
    data.test = sibling(dataFile, {"test"});
    if (table.delimited) data.header = table.hasHeader;
    data.text = referenceTo(table, guess.text);
    data.label = {referenceTo(table, guess.label)};
    data.labelSeparator = likelySeparator(table.columns[guess.label].cells);

    std::string text;
    for (const auto& field : fields())
        if (const auto value = yamlValue(config, field); value != yamlValue({}, field))
            text = withSetting(text, field.key, value);
    return text;
}

}
