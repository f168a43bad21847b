#include "app/commands.h"
#include "core/base/files.h"
#include "core/data/duplicate_corrections.h"
#include "core/data/review_files.h"
#include "core/tasks/corrected_copy.h"
#include "core/tasks/correcting.h"
#include "core/train/planned_data.h"

#include <format>

namespace trainyard::app {
namespace {

RowSource sourceNamed(const std::string& file) {
    return file == "valid" ? RowSource::ValidationFile : file == "test" ? RowSource::TestFile : RowSource::TrainingFile;
}

// Makes the changes that a command line asks for, each on top of the one before. Nothing is saved here.
class CorrectionEditor {
public:
    CorrectionEditor(CorrectedRows rows, const Options& options, Terminal& terminal)
        : m_rows(std::move(rows)), m_options(options), m_asked(options.correct), m_terminal(terminal) {}

    void run() {
        if (m_asked.prune) prune();
        if (!m_asked.auditFile.empty()) take(correctionsFromAudit, m_asked.auditFile);
        if (!m_asked.labelledFile.empty()) take(correctionsFromLabelled, m_asked.labelledFile);
        changeRows();
        for (const auto& label : m_asked.renamed) rename(label);
        if (!m_asked.duplicates.empty()) dropDuplicates();
    }

    const CorrectedRows& rows() const { return m_rows; }
    // They are the last of rows().corrections().
    std::size_t newCorrections() const { return m_new; }

private:
    void replace(Corrections corrections) { m_rows = CorrectedRows(m_rows.files(), std::move(corrections)); }

    void append(const Corrections& more) {
        auto all = m_rows.corrections();
        all.insert(all.end(), more.begin(), more.end());
        replace(std::move(all));
        m_new += more.size();
    }

    template <typename Read>
    void take(const Read& read, const std::string& file) {
        const ReviewOptions options{.format = {.encoding = m_asked.encoding},
                                    .allowsNewLabels = m_asked.allowsNewLabels};
        try {
            const auto reviewed = read(m_rows, resolvePath(file), options);
            m_terminal.warn(reviewed.warnings);
            append(reviewed.corrections);
        } catch (const InputError& error) {
            // These keys are for the data, so setting them would not help with this file.
            auto problem = error.problem();
            if (problem.key == "data.sheet") problem.remedy = "Keep only one sheet in it";
            for (auto* part : {&problem.cause, &problem.remedy}) *part = replaced(*part, "data.encoding", "--encoding");
            throw InputError(std::move(problem));
        }
    }

    void prune() {
        Corrections kept;
        for (std::size_t i = 0; i < m_rows.corrections().size(); ++i)
            if (!std::ranges::binary_search(m_rows.unmatched(), i)) kept.push_back(m_rows.corrections()[i]);
        replace(std::move(kept));
    }

    std::vector<Strings> givenTexts() const {
        const auto& pairs = m_options.pairs;
        if (!pairs.empty() && pairs.size() != m_options.texts.size())
            throw InputError({.cause = "Each --text needs its --text-pair"});
        std::vector<Strings> all;
        for (std::size_t i = 0; i < m_options.texts.size(); ++i) {
            all.push_back({m_options.texts[i]});
            if (!pairs.empty()) all.back().push_back(pairs[i]);
        }
        return all;
    }

    std::vector<std::size_t> rowsOnLine(std::int64_t line) const {
        const auto& files = *m_rows.files();
        std::vector<std::size_t> found;
        for (std::size_t row = 0; row < files.size(); ++row)
            if (files.at(row).line == line && files.source(row) == sourceNamed(m_asked.file)) found.push_back(row);
        if (found.empty())
            throw InputError({.cause = std::format("No row of data.{} starts on line {}", m_asked.file, line),
                              .remedy = "Give a line that audit or rows lists"});
        const auto isOther = [&](std::size_t row) { return files.at(row).sources() != files.at(found[0]).sources(); };
        if (std::ranges::any_of(found, isOther))
            throw InputError(
                {.cause = std::format("Several files of data.{} have a row on line {}", m_asked.file, line),
                 .remedy = "Name the row by --text"});
        return found;
    }

    std::vector<std::size_t> rowsWithTexts(const Strings& texts) const {
        const auto source = sourceNamed(m_asked.file);
        auto found = m_rows.find({.texts = texts, .source = source});
        if (source == RowSource::TrainingFile)
            std::ranges::copy(m_rows.find({.texts = texts, .source = RowSource::Added}), std::back_inserter(found));
        if (found.empty())
            throw InputError({.cause = std::format("No row of data.{} has the text {}", m_asked.file, listOf(texts)),
                              .remedy = "Give the whole text, or add a row with --add"});
        return found;
    }

    std::vector<std::size_t> chosenRows() const {
        std::vector<std::size_t> rows;
        for (const auto line : m_asked.lines) std::ranges::copy(rowsOnLine(line), std::back_inserter(rows));
        for (const auto& texts : givenTexts()) std::ranges::copy(rowsWithTexts(texts), std::back_inserter(rows));
        return rows;
    }

    // --label "" gives a row that may have several labels none.
    Strings givenLabels() const {
        auto labels = m_asked.labels;
        std::erase(labels, "");
        if (!m_asked.allowsNewLabels) checkLabelsAreKnown(m_rows, labels);
        return labels;
    }

    void changeRows() {
        const bool namesRows = !m_asked.lines.empty() || !m_options.texts.empty();
        const bool namesChange = !m_asked.labels.empty() || m_asked.drop || m_asked.confirm || m_asked.restore;
        if (namesRows != namesChange)
            throw InputError(
                {.cause = namesRows ? "Nothing says what to do with these rows" : "No row is named",
                 .remedy = namesRows ? "Add --label, --drop, --confirm or --restore" : "Add --line or --text"});
        if (!namesRows) return;
        if (m_asked.add)
            addRows();
        else if (m_asked.restore)
            replace(m_rows.without(chosenRows()));
        else
            correctRows();
    }

    void addRows() {
        Corrections more;
        for (auto& texts : givenTexts()) {
            if (m_rows.filesHave(texts))
                throw InputError({.cause = "The data has a row with the text " + listOf(texts),
                                  .remedy = "Leave out --add to give that row the label"});
            more.push_back(Correction::add(std::move(texts), givenLabels()));
        }
        append(more);
    }

    void correctRows() {
        Corrections more;
        for (const auto row : chosenRows()) {
            auto entry = m_asked.drop      ? Correction::drop(m_rows.key(row))
                         : m_asked.confirm ? Correction::confirm(m_rows.key(row))
                                           : Correction::relabel(m_rows.key(row), givenLabels());
            if (std::ranges::count(more, entry) > 0) continue;
            if (const auto twins = m_rows.find(entry.row).size(); twins > 1)
                m_terminal.warn({std::format("{} identical rows have the text {}, and this applies to them all", twins,
                                             listOf(entry.row.texts))});
            more.push_back(std::move(entry));
        }
        append(more);
    }

    void rename(const std::string& label) {
        append({Correction::rename(label, m_asked.newName)});
        const auto& unmatched = m_rows.unmatched();
        if (!unmatched.empty() && unmatched.back() + 1 == m_rows.corrections().size())
            throw InputError({.cause = "The data has no label " + inQuotes(label),
                              .remedy = "Correct it, perhaps to " + inQuotes(nearest(label, m_rows.labels().names))});
    }

    void dropDuplicates() {
        const auto isAsked = [&](const char* kind) {
            return std::ranges::count(m_asked.duplicates, kind) + std::ranges::count(m_asked.duplicates, "all") > 0;
        };
        const auto drops = dropsOfDuplicates(
            m_rows, {.repeats = isAsked("repeats"), .conflicts = isAsked("conflicts"), .leaks = isAsked("leaks")},
            m_terminal.watcher());
        m_terminal.say(std::format("Found {}, {} in conflict and {}.", countOf(drops.repeats.size(), "repeat"),
                                   countOf(drops.conflicts.size(), "row"), countOf(drops.leaks.size(), "leak")));
        append(drops.corrections);
    }

    CorrectedRows m_rows;
    const Options& m_options;
    const CorrectOptions& m_asked;
    Terminal& m_terminal;
    std::size_t m_new = 0;
};

Corrections withoutLast(Corrections corrections, std::int64_t count) {
    if (count > std::ssize(corrections))
        throw InputError({.cause = std::format("--undo is {}, and the data has {}", count,
                                               countOf(corrections.size(), "correction"))});
    corrections.resize(corrections.size() - static_cast<std::size_t>(count));
    return corrections;
}

std::string correctionsList(const CorrectedRows& rows, std::size_t first) {
    std::string text;
    for (auto i = first; i < rows.corrections().size(); ++i)
        text += std::format("{:>4}  {}{}\n", i + 1, replaced(describe(rows.corrections()[i]), "\n", " "),
                            std::ranges::binary_search(rows.unmatched(), i) ? "  [does nothing]" : "");
    const auto& file = rows.files()->correctionsFile();
    if (rows.corrections().empty()) return text + "There are no corrections.\n";
    const auto changes = describe(rows.counts());
    text += std::format("{} in {}: {}.\n", countOf(rows.corrections().size(), "correction"), file.string(),
                        changes.empty() ? "no row changed" : changes);
    if (!rows.unmatched().empty())
        text += std::format("--prune removes the {} that the data has no row for, or has made needless.\n",
                            rows.unmatched().size());
    return text;
}

Json correctionsJson(const CorrectedRows& rows, std::size_t added) {
    auto entries = Json::array();
    for (std::size_t i = 0; i < rows.corrections().size(); ++i) {
        entries.push_back(toJson(rows.corrections()[i]));
        entries.back()["applies"] = !std::ranges::binary_search(rows.unmatched(), i);
    }
    const auto& file = rows.files()->correctionsFile();
    const auto& counts = rows.counts();
    return {{"file", file.empty() ? Json() : Json(file.string())},
            {"corrections", std::move(entries)},
            {"new", added},
            {"relabelled", counts.relabelled},
            {"dropped", counts.dropped},
            {"added", counts.added},
            {"confirmed", counts.confirmed},
            {"renamed_labels", counts.renamedLabels},
            {"labels", rows.labels().names}};
}

}

Reply correctCommand(const Options& options, Terminal& terminal) {
    const auto& asked = options.correct;
    const auto config = configOf(options);
    const auto files = readFileRows(config, terminal.watcher());
    const auto before = correctionsFor(config, files->correctionsFile());
    // Undone first, so that a correction which the data refuses can be taken back.
    CorrectionEditor editor(CorrectedRows(files, withoutLast(before, asked.undone)), options, terminal);
    editor.run();
    const auto& rows = editor.rows();
    const bool changes = rows.corrections() != before;
    if (editor.newCorrections() > 0) checkCanBeTrainedOn(rows, config);

    // The copy comes first, so that a command which fails has changed nothing and can be given again.
    std::optional<CorrectedCopy> copy;
    const auto output = options.output.empty() ? std::filesystem::path() : resolvePath(options.output);
    if (!output.empty()) {
        copy = writeCorrectedCopy(rows, output, terminal.watcher(), sourceNamed(asked.file));
        terminal.warn(copy->warnings);
    }
    if (changes && !asked.dryRun) files->save(rows.corrections());

    if (options.json) {
        auto json = correctionsJson(rows, editor.newCorrections());
        json["saved"] = changes && !asked.dryRun;
        if (copy) json["copy"] = {{"file", output.string()}, {"rows", copy->rows}};
        return {jsonText(json)};
    }
    const bool listsAll =
        !changes && !copy && asked.duplicates.empty() && asked.auditFile.empty() && asked.labelledFile.empty();
    auto text = correctionsList(rows, listsAll ? 0 : rows.corrections().size() - editor.newCorrections());
    if (changes && asked.dryRun) text += "This was a dry run, so that file is as it was.\n";
    if (copy) text += std::format("Wrote {} to {}.\n", countOf(copy->rows, "row"), output.string());
    return {printable(text)};
}

}
