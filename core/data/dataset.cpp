#include "core/data/dataset.h"

#include "core/base/files.h"
#include "core/data/columns.h"
#include "core/data/labels.h"
#include "core/data/row_texts.h"

#include <algorithm>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

void appendTexts(const fs::path& file, DataConfig layout, Examples& rows, Strings& warnings) {
    const auto answers = layout.target ? Answers::Texts : Answers::Labels;
    layout.label.clear();
    layout.target.reset();
    const bool isPlainText = lowerAscii(file.extension().string()) == ".txt" && layout.delimiter == "auto";
    if (isPlainText) layout.delimiter = "tab";  // commas in a list of sentences are punctuation
    auto table = readTable(file, layout);
    if (table.columns.size() == 1 && layout.sources().size() <= 1) {
        const auto* name = layout.text.empty() ? nullptr : std::get_if<std::string>(&layout.text.front());
        const auto first = lowerAscii(trimmed(table.columns[0].cells[0]));
        layout.header = first == "text" || (name && first == lowerAscii(*name));
        layout.text = {0};
    }
    settleHeader(table, layout, answers);
    warnings.insert(warnings.end(), table.warnings.begin(), table.warnings.end());
    if (layout.text.empty()) layout.text = {referenceTo(table, guessColumns(table, layout).text)};

    const RowTexts texts(table, layout);
    for (std::size_t row = 0; row < table.rows(); ++row) rows.push_back(texts.at(row));
}

}

void relabel(Dataset& dataset, const Strings& names) {
    const LabelIndex index({.names = names});
    std::vector<int> numbers;
    for (const auto& name : dataset.labels.names) numbers.push_back(index.find(name).value());
    for (auto* rows : {&dataset.train, &dataset.valid, &dataset.test}) {
        for (auto& row : *rows) {
            for (auto& label : row.labels) label = numbers[label];
            std::ranges::sort(row.labels);
        }
    }
    dataset.labels.byPosition = dataset.labels.byPosition && dataset.labels.names == names;
    dataset.labels.names = names;
}

Examples loadTexts(const fs::path& file, const DataConfig& settings, Strings& warnings) {
    Examples rows;
    for (const auto& each : filesAt(file)) appendTexts(each, settings, rows, warnings);
    return rows;
}

}
