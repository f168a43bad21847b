#include "core/data/corrected_rows.h"

#include "core/base/numbers.h"
#include "core/data/labels.h"

#include <algorithm>
#include <format>
#include <set>

namespace trainyard {
namespace {

// The labels while corrections rename them. Each keeps its id, and one that is merged leads to the other's.
class RenamedLabels {
public:
    explicit RenamedLabels(const LabelSet& labels) : m_inFiles(labels), m_index(labels) {
        for (const auto& name : labels.names) add(name);
    }

    int size() const { return static_cast<int>(m_names.size()); }
    const std::string& nameOf(int id) { return m_names[rootOf(id)]; }

    int rootOf(int id) {
        while (m_parents[id] != id) id = m_parents[id] = m_parents[m_parents[id]];
        return id;
    }

    // Also by another spelling of a label of the files, such as TRUE for true.
    std::optional<int> find(const std::string& name) const {
        auto found = m_ids.find(name);
        if (const auto spelt = found == m_ids.end() ? m_index.findName(name) : std::nullopt)
            found = m_ids.find(m_inFiles.names[*spelt]);
        return found == m_ids.end() ? std::nullopt : std::optional(found->second);
    }

    int findOrAdd(const std::string& name) {
        const auto found = find(name);
        return found ? *found : add(name);
    }

    void rename(int id, const std::string& name) {
        const auto other = find(name).value_or(id);
        m_ids.erase(m_names[id]);
        m_parents[id] = other;
        if (other != id) return;
        m_names[id] = name;
        m_ids[name] = id;
    }

private:
    int add(const std::string& name) {
        const int id = size();
        m_names.push_back(name);
        m_parents.push_back(id);
        return m_ids[name] = id;
    }

    const LabelSet& m_inFiles;
    LabelIndex m_index;
    Strings m_names;
    std::vector<int> m_parents;
    std::unordered_map<std::string, int> m_ids;
};

}

// Makes the corrections one after another, and then works out the labels that are left.
class CorrectedRows::Replay {
public:
    explicit Replay(CorrectedRows& rows)
        : m_rows(rows), m_files(*rows.m_files), m_kind(m_files.answerKind()), m_labels(m_files.dataset().labels) {}

    void run() {
        for (std::size_t i = 0; i < m_rows.m_corrections.size(); ++i)
            if (!apply(m_rows.m_corrections[i])) m_rows.m_unmatched.push_back(i);
        settleLabelSet();
        countChanges();
    }

private:
    using Action = Correction::Action;

    // Whether it found something to apply to.
    bool apply(const Correction& entry) {
        if (entry.action == Action::Rename) return rename(entry);
        if (entry.action == Action::Add) return add(entry);
        const auto found = m_rows.find(entry.row);
        if (found.empty()) return false;
        if (entry.action == Action::DropRepeats) {
            keepOneOf(found);
            return true;
        }
        const auto answer = entry.action == Action::Relabel ? answerIn(entry) : Change();
        for (const auto row : found) {
            auto& change = m_rows.m_changes[row];
            change.reviewed = true;
            if (entry.action == Action::Confirm) continue;
            change.dropped = entry.action == Action::Drop;
            if (entry.action == Action::Drop) continue;
            change.labels = answer.labels;
            change.number = answer.number;
        }
        return true;
    }

    // One that is held out stays rather than one that is trained on, so that the validation rows remain comparable.
    void keepOneOf(std::vector<std::size_t> rows) {
        std::erase_if(rows, [&](std::size_t row) { return isRepeat(row); });
        std::ranges::stable_partition(rows, [&](std::size_t row) { return m_rows.split(row) != RowSplit::Train; });
        for (std::size_t i = 1; i < rows.size(); ++i) m_rows.m_changes[rows[i]].isRepeat = true;
    }

    bool isRepeat(std::size_t row) const {
        const auto* change = m_rows.changeOf(row);
        return change && change->isRepeat;
    }

    bool rename(const Correction& entry) {
        if (m_kind == AnswerKind::Number || m_kind == AnswerKind::Other)
            throw refusal(entry, std::format("The task {} has no labels that can be renamed", m_files.dataset().task));
        if (entry.to.size() != 1) throw refusal(entry, "A label can have only one new name");
        const auto name = checkedName(entry, entry.to.front());
        const auto id = m_labels.find(entry.label);
        if (id) m_labels.rename(*id, name);
        return id.has_value();
    }

    bool add(const Correction& entry) {
        const auto& texts = entry.row.texts;
        const auto expected = m_files.size() > 0 ? m_files.at(0).sources().size() : 1;
        if (texts.size() != expected)
            throw refusal(entry, std::format("This adds a row of {}, and the data's rows have {}",
                                             countOf(texts.size(), "text"), expected));
        if (std::ranges::all_of(texts, [](const std::string& text) { return trimmed(text).empty(); }))
            throw refusal(entry, "This adds a row with no text");
        if (m_rows.filesHave(texts)) return false;
        auto change = answerIn(entry);
        change.reviewed = true;
        const auto [place, isNew] =
            m_rows.m_addedByTexts.try_emplace(comparableTextsOf(exampleOf(texts)), m_rows.size());
        if (isNew) m_rows.m_added.push_back(exampleOf(texts));
        m_rows.m_changes[place->second] = std::move(change);
        return true;
    }

    Change answerIn(const Correction& entry) {
        if (m_kind == AnswerKind::Other)
            throw refusal(entry, std::format("Rows of the task {} can be dropped, but not relabelled or added",
                                             m_files.dataset().task));
        if (m_kind == AnswerKind::Number) {
            const auto number = entry.to.size() == 1 ? parseNumber(trimmed(entry.to.front())) : std::nullopt;
            if (!number)
                throw refusal(entry, std::format("A row needs one number, and this gives [{}]", listOf(entry.to)));
            return {.number = number};
        }
        if (m_kind == AnswerKind::Label && entry.to.size() != 1)
            throw refusal(entry, std::format("A row has one label, and this gives it {}", entry.to.size()));
        std::vector<int> ids;
        ids.reserve(entry.to.size());
        for (const auto& name : entry.to) ids.push_back(m_labels.findOrAdd(checkedName(entry, name)));
        if (m_labels.size() > static_cast<int>(mostLabels))
            throw refusal(entry, std::format("This makes more labels than the limit of {}", mostLabels));
        return {.labels = std::move(ids)};
    }

    std::string checkedName(const Correction& entry, const std::string& given) const {
        std::string name(trimmed(given));
        if (name.empty()) throw refusal(entry, "A label needs a name");
        const auto& separator = m_files.dataset().settings.labelSeparator;
        if (!separator.empty() && name.find(separator) != std::string::npos && !m_labels.find(name))
            throw refusal(entry, std::format("The label {} holds {}, which separates this data's labels",
                                             inQuotes(name), inQuotes(separator)));
        return name;
    }

    InputError refusal(const Correction& entry, const std::string& cause) const {
        if (entry.line == 0) return InputError({.cause = cause});
        return InputError({.file = m_files.correctionsFile(),
                           .line = entry.line,
                           .cause = cause,
                           .remedy = "Correct the line or delete it, or set data.corrections to none"});
    }

    // By the ids of merged labels. A row that has two of those counts twice, which does not matter here.
    std::vector<std::int64_t> rowsOfLabels(bool corrected) {
        std::vector<std::int64_t> counts(m_labels.size());
        for (int id = 0; id < std::ssize(m_files.labelCounts()); ++id)
            counts[m_labels.rootOf(id)] += m_files.labelCounts()[id];
        if (!corrected) return counts;
        for (const auto& [row, change] : m_rows.m_changes) {
            for (const int id : m_rows.original(row).labels) --counts[m_labels.rootOf(id)];
            if (m_rows.isDropped(row)) continue;
            for (const int id : m_rows.labelIdsOf(row)) ++counts[m_labels.rootOf(id)];
        }
        return counts;
    }

    void settleLabelSet() {
        const auto& inFiles = m_files.dataset().labels;
        const auto& listed = m_files.dataset().settings.labelNames;
        const bool areFixed = m_kind == AnswerKind::Other || !listed.file.empty() || !listed.names.empty();
        const auto before = rowsOfLabels(false);
        const auto after = rowsOfLabels(true);
        auto& labels = m_rows.m_labels = {.multiLabel = inFiles.multiLabel, .byPosition = inFiles.byPosition};
        std::vector<int> positionOfRoot(m_labels.size(), -1);
        const auto place = [&](int root) {
            if (positionOfRoot[root] >= 0) return;
            positionOfRoot[root] = static_cast<int>(labels.names.size());
            labels.names.push_back(m_labels.nameOf(root));
        };
        for (int id = 0; id < m_labels.size(); ++id) {
            const int root = m_labels.rootOf(id);
            const bool isOfFiles = id < std::ssize(inFiles.names);
            const bool stays = after[root] > 0 || (isOfFiles && (areFixed || before[root] == 0));
            // A label of the files that is merged into a new one leaves its place to that.
            if (stays && (root == id || root >= std::ssize(inFiles.names))) place(root);
        }
        for (int id = 0; id < m_labels.size(); ++id) {
            m_rows.m_positions.push_back(positionOfRoot[m_labels.rootOf(id)]);
            m_rows.m_names.push_back(m_labels.nameOf(id));
        }
        for (std::size_t id = 0; id < inFiles.names.size(); ++id)
            labels.formerNames.emplace_back(inFiles.names[id], m_rows.m_positions[id] < 0 ? "" : m_rows.m_names[id]);
        const auto isKept = [](const auto& each) { return each.first == each.second; };
        if (labels.names == inFiles.names && std::ranges::all_of(labels.formerNames, isKept))
            labels.formerNames.clear();
    }

    bool differsFromFile(std::size_t row, const Change& change) {
        const auto& example = m_files.at(row);
        if (change.number) return *change.number != *example.annotation.as<double>();
        const auto roots = [&](const std::vector<int>& ids) {
            std::set<int> all;
            for (const int id : ids) all.insert(m_labels.rootOf(id));
            return all;
        };
        return change.labels && roots(*change.labels) != roots(example.labels);
    }

    void countChanges() {
        auto& counts = m_rows.m_counts;
        for (auto& [row, change] : m_rows.m_changes) {
            const bool isAdded = m_rows.isAdded(row);
            change.relabelled = !isAdded && differsFromFile(row, change);
            if (m_rows.isDropped(row))
                counts.dropped += isAdded ? 0 : 1;
            else
                ++(isAdded ? counts.added : change.relabelled ? counts.relabelled : counts.confirmed);
        }
        const auto& names = m_files.dataset().labels.names;
        for (std::size_t id = 0; id < names.size(); ++id)
            counts.renamedLabels += names[id] == m_rows.m_names[id] ? 0 : 1;
    }

    CorrectedRows& m_rows;
    const FileRows& m_files;
    AnswerKind m_kind;
    RenamedLabels m_labels;
};

std::string describe(const CorrectionCounts& counts) {
    Strings parts;
    for (const auto& [count, what] : {std::pair(counts.relabelled, "relabelled"),
                                      {counts.dropped, "dropped"},
                                      {counts.added, "added"},
                                      {counts.confirmed, "confirmed"}}) {
        const auto* noun = !parts.empty() ? "" : count == 1 ? " row" : " rows";
        if (count > 0) parts.push_back(std::format("{}{} {}", formatCount(count), noun, what));
    }
    if (counts.renamedLabels > 0) parts.push_back(countOf(counts.renamedLabels, "label") + " renamed or merged");
    if (parts.size() < 2) return join(parts, "");
    return join({parts.begin(), parts.end() - 1}, ", ") + " and " + parts.back();
}

CorrectedRows::CorrectedRows(std::shared_ptr<const FileRows> files, Corrections corrections)
    : m_files(std::move(files)), m_corrections(std::move(corrections)), m_fileRows(m_files->size()) {
    Replay(*this).run();
}

const Example& CorrectedRows::original(std::size_t row) const {
    return isAdded(row) ? m_added.at(row - m_fileRows) : m_files->at(row);
}

RowKey CorrectedRows::key(std::size_t row) const {
    return isAdded(row) ? RowKey{.texts = textsOfRow(original(row)), .source = RowSource::Added} : m_files->key(row);
}

std::vector<std::size_t> CorrectedRows::find(const RowKey& key) const {
    if (key.source != RowSource::Added) return m_files->find(key);
    if (key.texts.empty()) return {};
    const auto found = m_addedByTexts.find(comparableTextsOf(exampleOf(key.texts)));
    return found == m_addedByTexts.end() ? std::vector<std::size_t>() : std::vector{found->second};
}

bool CorrectedRows::filesHave(const Strings& texts) const {
    for (const auto source : {RowSource::TrainingFile, RowSource::ValidationFile, RowSource::TestFile})
        for (const auto row : m_files->find({.texts = texts, .source = source}))
            if (!isDropped(row)) return true;
    return false;
}

std::vector<int> CorrectedRows::labelsOf(std::size_t row) const { return positionsOf(labelIdsOf(row)); }

Strings CorrectedRows::answerOf(std::size_t row) const {
    const auto* change = changeOf(row);
    if (change && change->number) return {std::format("{}", *change->number)};
    const auto kind = m_files->answerKind();
    if (kind == AnswerKind::Number || kind == AnswerKind::Other) return m_files->answerOf(original(row));
    Strings names;
    for (const int label : labelsOf(row)) names.push_back(m_labels.names[label]);
    for (const int id : labelIdsOf(row))
        if (m_positions[id] < 0 && std::ranges::count(names, m_names[id]) == 0) names.push_back(m_names[id]);
    return names;
}

Example CorrectedRows::example(std::size_t row) const {
    auto copy = original(row);
    correct(copy, row);
    return copy;
}

bool CorrectedRows::isDropped(std::size_t row) const {
    const auto* change = changeOf(row);
    return change && (change->dropped || change->isRepeat);
}

bool CorrectedRows::isRelabelled(std::size_t row) const {
    const auto* change = changeOf(row);
    return change && change->relabelled;
}

bool CorrectedRows::isReviewed(std::size_t row) const {
    const auto* change = changeOf(row);
    return change && (change->reviewed || change->isRepeat);
}

std::vector<std::size_t> CorrectedRows::rowsOf(RowSplit split) const {
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < size(); ++row)
        if (this->split(row) == split && !isDropped(row)) rows.push_back(row);
    return rows;
}

Dataset CorrectedRows::dataset() const { return dataset(m_files->dataset()); }

Dataset CorrectedRows::dataset(Dataset uncorrected) const {
    auto dataset = std::move(uncorrected);
    if (dataset.valid.empty() && !m_corrections.empty()) {
        dataset.uncorrected = std::make_shared<const Dataset>(dataset);
        for (std::int64_t place = 0; place < std::ssize(dataset.train); ++place)
            if (!isDropped(place)) dataset.uncorrectedPlaces.push_back(place);
    }
    std::size_t row = 0;
    const auto correctAll = [&](Examples& rows) {
        std::size_t kept = 0;
        for (auto& example : rows) {
            if (const auto number = row++; !isDropped(number)) {
                correct(example, number);
                std::swap(rows[kept++], example);
            }
        }
        rows.resize(kept);
    };
    auto added = m_added;
    for (auto* rows : {&dataset.train, &dataset.valid, &dataset.test, &added}) correctAll(*rows);
    dataset.addedRows = std::ssize(added);
    std::ranges::move(added, std::back_inserter(dataset.train));
    dataset.labels = m_labels;
    dataset.corrections = correctionsText(effective());
    return dataset;
}

Corrections CorrectedRows::effective() const {
    Corrections kept;
    for (std::size_t i = 0; i < m_corrections.size(); ++i)
        if (m_corrections[i].action != Correction::Action::Confirm && !std::ranges::binary_search(m_unmatched, i))
            kept.push_back(m_corrections[i]);
    return kept;
}

Corrections CorrectedRows::without(const std::vector<std::size_t>& rows) const {
    const std::set<std::size_t> chosen(rows.begin(), rows.end());
    auto kept = m_corrections;
    std::erase_if(kept, [&](const Correction& each) {
        return each.action != Correction::Action::Rename &&
               std::ranges::any_of(find(each.row), [&](std::size_t row) { return chosen.contains(row); });
    });
    return kept;
}

const CorrectedRows::Change* CorrectedRows::changeOf(std::size_t row) const {
    const auto found = m_changes.find(row);
    return found == m_changes.end() ? nullptr : &found->second;
}

std::span<const int> CorrectedRows::labelIdsOf(std::size_t row) const {
    const auto* change = changeOf(row);
    return change && change->labels ? *change->labels : original(row).labels;
}

std::vector<int> CorrectedRows::positionsOf(std::span<const int> ids) const {
    std::vector<int> labels;
    for (const int id : ids)
        if (m_positions[id] >= 0) labels.push_back(m_positions[id]);
    std::ranges::sort(labels);
    labels.erase(std::ranges::unique(labels).begin(), labels.end());
    return labels;
}

void CorrectedRows::correct(Example& example, std::size_t row) const {
    const auto* change = changeOf(row);
    if (change && change->number) example.annotation = Annotation::of(*change->number);
    example.labels = positionsOf(change && change->labels ? *change->labels : example.labels);
}

}
