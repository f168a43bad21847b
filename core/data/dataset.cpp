#include "core/data/dataset.h"

#include "core/data/labels.h"
#include "core/data/text_parts.h"

#include <algorithm>

namespace trainyard {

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
    auto& labels = dataset.labels;
    labels.byPosition = labels.byPosition && (labels.names == names || !labels.formerNames.empty());
    labels.names = names;
}

Examples loadTexts(const std::filesystem::path& file, const DataConfig& settings, Strings& warnings) {
    return joinParts([&](const RowSink& take) { loadTextsInParts(file, settings, warnings, take); });
}

}
