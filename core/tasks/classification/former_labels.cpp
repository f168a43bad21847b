#include "core/tasks/classification/former_labels.h"

#include "core/data/labels.h"
#include "core/data/row_texts.h"

#include <algorithm>

namespace trainyard {
namespace {

// `names` has each label of the file with the model's name for it.
Examples readRenaming(const FormerNames& names, bool byPosition, const LabelSet& labels,
                      const std::filesystem::path& file, Strings& warnings, const LabelledRowReader& read) {
    LabelSet inFile{.multiLabel = labels.multiLabel, .byPosition = byPosition};
    const LabelIndex index(labels);
    std::vector<std::optional<int>> positions;
    for (const auto& [former, now] : names) {
        inFile.names.push_back(former);
        positions.push_back(index.findName(now));
    }
    Strings own;
    auto rows = read(inFile, own);
    warnings.insert(warnings.end(), own.begin(), own.end());

    SkippedRows skipped;
    Examples kept;
    for (auto& row : rows) {
        std::set<int> renamed;
        for (const int label : row.labels)
            if (positions[label]) renamed.insert(*positions[label]);
        if (renamed.empty() && !labels.multiLabel) {
            skipped.add("with a label that the corrections did away with", row.line);
            continue;
        }
        row.labels.assign(renamed.begin(), renamed.end());
        kept.push_back(std::move(row));
    }
    skipped.report(file, warnings);
    if (kept.empty()) throw InputError({.file = file, .cause = "No row has one of the model's labels"});
    return kept;
}

}

Examples readByFormerNames(const LabelSet& labels, const std::filesystem::path& file, Strings& warnings,
                           const LabelledRowReader& read) {
    FormerNames present;
    auto both = labels.formerNames;
    for (const auto& name : labels.names) {
        present.emplace_back(name, name);
        if (std::ranges::count(labels.formerNames, name, &FormerNames::value_type::first) == 0)
            both.emplace_back(name, name);
    }
    // A name may have passed from one label to another, so a file is read by one set of names if it can be.
    try {
        return readRenaming(labels.formerNames, labels.byPosition, labels, file, warnings, read);
    } catch (const InputError&) {
        try {
            return readRenaming(present, false, labels, file, warnings, read);
        } catch (const InputError&) {
            return readRenaming(both, labels.byPosition, labels, file, warnings, read);
        }
    }
}

}
