#pragma once

#include "core/curation/row_catalog.h"
#include "core/data/corrected_rows.h"

namespace trainyard {

class TaskDefinition;

struct RowColumn {
    enum class Kind { Line, Split, Other, Context, Text, Answer, Status };

    Kind kind = Kind::Text;
    std::size_t index = 0;  // among those of its kind
    OutputColumn heading;   // no two have the same name
};

// How a row stands to the others that are like it and not dropped. Each of them has the mark, the first too.
struct DuplicateMarks {
    bool repeat = false;    // another row of the training file has its text and its answer
    bool conflict = false;  // one has its text and another answer
    bool leak = false;      // its text both trains and is held out

    bool any() const { return repeat || conflict || leak; }
};

// "train", "valid" or "test", as the settings call them.
std::string nameOf(RowSplit split);

// Every row of a data set as a table, dropped and added ones too. It never changes, so threads may share it.
class RowList {
public:
    // `catalog` is of the rows' files. It takes time for every row.
    RowList(std::shared_ptr<const CorrectedRows> rows, std::shared_ptr<const RowCatalog> catalog);

    const CorrectedRows& rows() const { return *m_rows; }
    const std::shared_ptr<const RowCatalog>& catalog() const { return m_catalog; }
    const std::vector<RowColumn>& columns() const { return m_columns; }
    std::size_t size() const { return m_marks.size(); }

    // A list's items are joined by listSeparator.
    std::string cell(std::size_t row, const RowColumn& column) const;
    // For a person: with commas between them.
    std::string shownCell(std::size_t row, const RowColumn& column) const;
    DuplicateMarks marks(std::size_t row) const { return m_marks[row]; }
    // The same for rows with like texts.
    std::uint64_t likeness(std::size_t row) const;
    // As the files have them, and then the added rows.
    std::vector<std::size_t> inFileOrder() const;

private:
    void addColumns();
    void markDuplicates();
    void markLikeRows(const std::vector<std::size_t>& like);
    std::string answerCell(std::size_t row, std::size_t index) const;
    std::string statusOf(std::size_t row) const;

    std::shared_ptr<const CorrectedRows> m_rows;
    std::shared_ptr<const RowCatalog> m_catalog;
    const TaskDefinition& m_task;
    std::vector<RowColumn> m_columns;
    std::vector<DuplicateMarks> m_marks;
};

}
