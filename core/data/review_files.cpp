#include "core/data/review_files.h"

#include "core/base/numbers.h"
#include "core/data/column_shapes.h"
#include "core/data/columns.h"
#include "core/data/labels.h"
#include "core/data/list_cells.h"
#include "core/data/row_texts.h"

#include <algorithm>
#include <format>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

// A CSV cell gets an apostrophe if a spreadsheet would run it, and the spreadsheet may or may not save that.
std::string withoutFormulaGuard(const std::string& cell) {
    return cell.starts_with('\'') && cell.find_first_of("=+-@\t\r") == 1 ? cell.substr(1) : cell;
}

void checkLabelIsKnown(const LabelSet& labels, const LabelIndex& index, const std::string& name) {
    if (!index.findName(name))
        throw InputError({.cause = std::format("The data has no label {}", inQuotes(name)),
                          .remedy = std::format("Correct it, perhaps to {}, or allow it with --new-labels",
                                                inQuotes(nearest(name, labels.names)))});
}

class ReviewTable {
public:
    ReviewTable(const CorrectedRows& rows, const fs::path& file, const ReviewOptions& options)
        : m_rows(rows), m_index(rows.labels()), m_kind(rows.files()->answerKind()),
          m_allowsNewLabels(options.allowsNewLabels), m_table(readTable(file, options.format)) {
        auto format = options.format;
        format.header = true;
        settleHeader(m_table, format);
        m_texts.push_back(&required("text"));
        if (rows.size() > 0 && rows.original(0).pair) m_texts.push_back(&required("text_pair"));
    }

    const Table& table() const { return m_table; }

    const TableColumn* column(std::string_view name) const {
        const auto found = std::ranges::find_if(
            m_table.columns, [&](const TableColumn& each) { return lowerAscii(trimmed(each.name)) == name; });
        return found == m_table.columns.end() ? nullptr : &*found;
    }

    const TableColumn& required(std::string_view name) const {
        if (const auto* found = column(name)) return *found;
        throw InputError({.file = m_table.file,
                          .cause = std::format("This has no column {}", inQuotes(name)),
                          .remedy = "Keep the header that audit or suggest wrote"});
    }

    Strings textsAt(std::size_t at, bool unguarded) const {
        Strings texts;
        texts.reserve(m_texts.size());
        for (const auto* each : m_texts)
            texts.push_back(unguarded ? withoutFormulaGuard(each->cells[at]) : each->cells[at]);
        return texts;
    }

    // In the form of CorrectedRows::answerOf, as far as the labels are known.
    Strings answerAt(const TableColumn& column, std::size_t at) const {
        const std::string cell(trimmed(column.cells[at]));
        if (cell.empty()) return {};
        if (m_kind == AnswerKind::Number) {
            const auto number = parseNumber(replaced(cell, ",", "."));
            return {number ? std::format("{}", *number) : cell};
        }
        auto names = m_kind == AnswerKind::Labels ? labelsInCell(column, at) : Strings{cell};
        for (auto& name : names) {
            if (!m_index.findName(name)) name = withoutFormulaGuard(name);
            if (const auto known = m_index.findName(name)) name = m_rows.labels().names[*known];
        }
        return names;
    }

    // The same, for an answer that a row is to get.
    Strings newAnswerAt(const TableColumn& column, std::size_t at) const {
        auto answer = answerAt(column, at);
        if (m_kind == AnswerKind::Number && !answer.empty() && !parseNumber(answer.front()))
            throw fault(at, inQuotes(answer.front()) + " is not a number", "Correct it");
        try {
            if (m_kind != AnswerKind::Number && !m_allowsNewLabels)
                for (const auto& name : answer) checkLabelIsKnown(m_rows.labels(), m_index, name);
        } catch (const InputError& error) {
            throw fault(at, error.problem().cause, error.problem().remedy);
        }
        return answer;
    }

    InputError fault(std::size_t at, const std::string& cause, const std::string& remedy) const {
        return InputError({.file = m_table.file, .line = m_table.lines[at], .cause = cause, .remedy = remedy});
    }

private:
    Strings labelsInCell(const TableColumn& column, std::size_t at) const {
        const auto& cell = column.cells[at];
        if (column.holdsLists) return labelsIn(cell, "");
        if (m_index.findName(cell)) return {cell};
        if (const auto list = listIn(column, at);
            list && list->is_array() && std::ranges::all_of(*list, &Json::is_string))
            return list->get<Strings>();
        // Labels are joined by commas, and a label may hold one too.
        const auto parts = split(withoutFormulaGuard(cell), ",");
        Strings names;
        for (auto first = parts.begin(); first != parts.end();) {
            const auto joined = [&](auto last) { return std::string(trimmed(join({first, last}, ","))); };
            auto last = first + std::min<std::ptrdiff_t>(parts.end() - first, mostCommasInLabel + 1);
            while (last - first > 1 && !m_index.findName(joined(last))) --last;
            if (!joined(last).empty()) names.push_back(joined(last));
            first = last;
        }
        return names;
    }

    static constexpr std::ptrdiff_t mostCommasInLabel = 8;

    const CorrectedRows& m_rows;
    LabelIndex m_index;
    AnswerKind m_kind;
    bool m_allowsNewLabels;
    Table m_table;
    std::vector<const TableColumn*> m_texts;
};

class AuditReader {
public:
    AuditReader(const CorrectedRows& rows, const ReviewTable& review)
        : m_rows(rows), m_review(review), m_labels(review.required("label")), m_suggested(review.required("suggested")),
          m_actions(review.column("action")), m_suspects(review.column("suspect")), m_lines(review.column("line")) {}

    ReviewedFile read() && {
        for (std::size_t at = 0; at < m_review.table().rows(); ++at)
            if (const auto action = actionAt(at); !action.empty()) decide(at, action);
        m_skipped.report(m_review.table().file, m_result.warnings);
        return std::move(m_result);
    }

private:
    // A spreadsheet may save false as 0 or in its user's language, and such a row must not be relabelled.
    bool isSuspectAt(std::size_t at) const {
        if (!m_suspects || trimmed(m_suspects->cells[at]).empty()) return true;
        if (const auto flag = parseFlag(m_suspects->cells[at])) return *flag;
        throw m_review.fault(at, "The suspect is " + inQuotes(m_suspects->cells[at]), "Use true or false");
    }

    std::string actionAt(std::size_t at) {
        if (!m_actions) {
            if (isSuspectAt(at)) return "accept";
            m_skipped.add("whose suspect is false", m_review.table().lines[at]);
            return "";
        }
        auto action = lowerAscii(trimmed(m_actions->cells[at]));
        if (!action.empty() && action != "accept" && action != "keep" && action != "drop")
            throw m_review.fault(at, "The action is " + inQuotes(action),
                                 "Use accept, keep or drop, or leave it empty");
        return action;
    }

    std::vector<std::size_t> rowsWithTextsAt(std::size_t at) const {
        std::vector<std::size_t> found;
        for (const bool unguarded : {false, true}) {
            for (const auto source : {RowSource::TrainingFile, RowSource::Added})
                std::ranges::copy(m_rows.find({.texts = m_review.textsAt(at, unguarded), .source = source}),
                                  std::back_inserter(found));
            if (!found.empty()) break;
        }
        return found;
    }

    bool hasAnswer(std::size_t row, const Strings& answer) const {
        return !m_rows.isDropped(row) && std::ranges::is_permutation(m_rows.answerOf(row), answer);
    }

    void decide(std::size_t at, const std::string& action) {
        const auto label = m_review.answerAt(m_labels, at);
        const auto wanted = action == "accept" ? m_review.newAnswerAt(m_suggested, at) : label;
        if (action == "accept" && wanted.empty() && m_rows.files()->answerKind() != AnswerKind::Labels)
            throw m_review.fault(at, "This row suggests nothing", "Give it a label, or delete it");
        const auto alike = rowsWithTextsAt(at);
        auto found = alike;
        std::erase_if(found, [&](std::size_t row) { return !hasAnswer(row, label); });
        if (found.empty()) {
            const auto isDone = [&](std::size_t row) {
                return action == "drop" ? m_rows.isDropped(row) : hasAnswer(row, wanted);
            };
            if (std::ranges::none_of(alike, isDone))
                m_skipped.add("whose text and label no training row has", m_review.table().lines[at]);
            return;
        }
        // Lines move when the data is edited, so they only choose among rows that are otherwise the same.
        const auto line = m_lines ? parseInteger(m_lines->cells[at]) : std::nullopt;
        const auto row =
            std::ranges::min(found, {}, [&](std::size_t each) { return m_rows.original(each).line != line; });
        if (action == "drop")
            add(Correction::drop(m_rows.key(row)));
        else if (!hasAnswer(row, wanted))
            add(Correction::relabel(m_rows.key(row), wanted));
        else if (!m_rows.isReviewed(row))
            add(Correction::confirm(m_rows.key(row)));
    }

    // Identical rows are listed side by side, and share one correction.
    void add(Correction correction) {
        auto& all = m_result.corrections;
        if (all.empty() || all.back() != correction) all.push_back(std::move(correction));
    }

    const CorrectedRows& m_rows;
    const ReviewTable& m_review;
    const TableColumn& m_labels;
    const TableColumn& m_suggested;
    const TableColumn* m_actions;
    const TableColumn* m_suspects;
    const TableColumn* m_lines;
    SkippedRows m_skipped;
    ReviewedFile m_result;
};

void checkRowsHaveLabels(const CorrectedRows& rows) {
    if (rows.files()->answerKind() == AnswerKind::Other)
        throw InputError({.cause = std::format("Rows of the task {} can be dropped, but not relabelled or added",
                                               rows.files()->dataset().task)});
}

}

ReviewedFile correctionsFromAudit(const CorrectedRows& rows, const fs::path& file, const ReviewOptions& options) {
    checkRowsHaveLabels(rows);
    const ReviewTable review(rows, file, options);
    return AuditReader(rows, review).read();
}

ReviewedFile correctionsFromLabelled(const CorrectedRows& rows, const fs::path& file, const ReviewOptions& options) {
    checkRowsHaveLabels(rows);
    const ReviewTable review(rows, file, options);
    const auto& table = review.table();
    const auto& labels = review.required(!review.column("label") && review.column("suggested") ? "suggested" : "label");
    ReviewedFile result;
    SkippedRows skipped;
    for (std::size_t at = 0; at < table.rows(); ++at) {
        auto texts = review.textsAt(at, table.delimited);
        auto answer = review.newAnswerAt(labels, at);
        const auto added = rows.find({.texts = texts, .source = RowSource::Added});
        if (answer.empty() || trimmed(join(texts, "")).empty())
            skipped.add(answer.empty() ? "with no label" : "with no text", table.lines[at]);
        else if (rows.filesHave(texts))
            skipped.add("whose text the data has already", table.lines[at]);
        else if (added.empty() || rows.isDropped(added[0]) ||
                 !std::ranges::is_permutation(rows.answerOf(added[0]), answer))
            result.corrections.push_back(Correction::add(std::move(texts), std::move(answer)));
    }
    skipped.report(table.file, result.warnings);
    return result;
}

void checkLabelsAreKnown(const CorrectedRows& rows, const Strings& labels) {
    const auto kind = rows.files()->answerKind();
    if (kind != AnswerKind::Label && kind != AnswerKind::Labels) return;
    const LabelIndex index(rows.labels());
    for (const auto& name : labels) checkLabelIsKnown(rows.labels(), index, std::string(trimmed(name)));
}

}
