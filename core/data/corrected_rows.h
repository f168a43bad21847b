#pragma once

#include "core/data/file_rows.h"

#include <memory>
#include <span>
#include <unordered_map>

namespace trainyard {

// How many rows, or labels, the corrections come to.
struct CorrectionCounts {
    std::int64_t relabelled = 0;
    std::int64_t dropped = 0;
    std::int64_t added = 0;
    std::int64_t confirmed = 0;
    std::int64_t renamedLabels = 0;
};

// "12 rows relabelled, 3 dropped and 1 label renamed or merged". Empty if there is nothing.
std::string describe(const CorrectionCounts& counts);

// A data set's rows with corrections laid over them. It copies no row, and making one takes time only for the
// corrections and the labels, so make a new one after each change. It never changes, so threads may share it.
//
// A row has its number in FileRows whatever the corrections, even if it is dropped. Added rows follow those.
class CorrectedRows {
public:
    // Throws InputError for a correction that does not suit the data, such as two labels where a row has one.
    CorrectedRows(std::shared_ptr<const FileRows> files, Corrections corrections);

    const std::shared_ptr<const FileRows>& files() const { return m_files; }
    const Corrections& corrections() const { return m_corrections; }
    // A renamed label keeps its place, and new ones come last. One that corrections have left with no row is gone,
    // unless data.label_names lists it. So a label's position may change with any correction.
    const LabelSet& labels() const { return m_labels; }

    std::size_t size() const { return m_fileRows + m_added.size(); }
    // For its texts, line and targets. Its labels and number are not corrected. An added row has neither, and line 0.
    const Example& original(std::size_t row) const;
    RowSplit split(std::size_t row) const { return isAdded(row) ? RowSplit::Train : m_files->split(row); }
    // What a correction of this row is made with. Its answer is the one in the file.
    RowKey key(std::size_t row) const;
    // The rows that a correction with this key applies to, ascending.
    std::vector<std::size_t> find(const RowKey& key) const;
    // Whether a row of the files has these texts and is not dropped. No such row is added, since it would repeat one
    // that is trained on, or give away one that is held out.
    bool filesHave(const Strings& texts) const;

    // Positions in labels(), ascending. A dropped row lacks any label that is gone.
    std::vector<int> labelsOf(std::size_t row) const;
    // The labels' names, the number or the targets, as they are now.
    Strings answerOf(std::size_t row) const;
    // A copy with its answer corrected.
    Example example(std::size_t row) const;

    bool isAdded(std::size_t row) const { return row >= m_fileRows; }
    bool isDropped(std::size_t row) const;
    // Whether it has been given another answer than the file's. Renaming its label does not count.
    bool isRelabelled(std::size_t row) const;
    // Whether someone has decided on it in any way, so that it need not be offered for review.
    bool isReviewed(std::size_t row) const;

    // The rows of a split that are not dropped, in the order that dataset() has them.
    std::vector<std::size_t> rowsOf(RowSplit split) const;
    // A copy of those rows, corrected, as a run trains on them. The warnings are still those of the files.
    Dataset dataset() const;
    // The same, made out of files()->dataset() itself, which may have been released from there for this.
    Dataset dataset(Dataset uncorrected) const;

    const CorrectionCounts& counts() const { return m_counts; }
    // Positions in corrections() of those that do nothing, as after the file was edited: they fit no row or label, or
    // add a text that the data has.
    const std::vector<std::size_t>& unmatched() const { return m_unmatched; }
    // Without those, and without confirmations. They give the same rows.
    Corrections effective() const;
    // The corrections without any that concern these rows, which are then as the file has them.
    Corrections without(const std::vector<std::size_t>& rows) const;

private:
    class Replay;
    struct Change {
        bool dropped = false;
        bool isRepeat = false;  // dropped too, and a new label for its twin does not bring it back
        bool reviewed = false;
        bool relabelled = false;
        std::optional<std::vector<int>> labels;  // ids, which are positions in m_positions
        std::optional<double> number;
    };

    const Change* changeOf(std::size_t row) const;
    std::span<const int> labelIdsOf(std::size_t row) const;
    std::vector<int> positionsOf(std::span<const int> ids) const;
    void correct(Example& example, std::size_t row) const;

    std::shared_ptr<const FileRows> m_files;
    Corrections m_corrections;
    std::size_t m_fileRows;
    LabelSet m_labels;
    std::vector<int> m_positions;  // in m_labels, or -1, of the files' labels and then of those that corrections name
    Strings m_names;               // what each of those is called now, even if it is gone
    Examples m_added;
    std::map<Strings, std::size_t> m_addedByTexts;
    std::unordered_map<std::size_t, Change> m_changes;
    std::vector<std::size_t> m_unmatched;
    CorrectionCounts m_counts;
};

}
