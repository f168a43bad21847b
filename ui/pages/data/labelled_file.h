#pragma once

#include "core/base/strings.h"

#include <filesystem>

namespace trainyard::ui {

struct LabelledRow {
    Strings texts;
    Strings labels;

    bool operator==(const LabelledRow&) const = default;
};

// The training file that labelling makes where there was none: JSON Lines with text, perhaps text_pair, and label.
class LabelledFile {
public:
    // Reads what an earlier sitting left, if anything. Throws InputError if the file holds something else, or if it
    // cannot be written.
    explicit LabelledFile(std::filesystem::path file);

    // For texts.csv it is texts.labelled.jsonl.
    static std::filesystem::path beside(const std::filesystem::path& unlabelled);

    const std::vector<LabelledRow>& earlierRows() const { return m_earlierRows; }
    // Whether the earlier rows have lists of labels. Nothing if there are none.
    std::optional<bool> isMultiLabel() const { return m_isMultiLabel; }
    // Puts these rows in place of those of the last save, atomically. Every other line stays as it is now, since
    // another program may have changed it.
    void save(const std::vector<LabelledRow>& rows, bool multiLabel) const;
    // The text of a configuration beside it that trains on it. A few rows would not show their task and columns.
    std::string configText(std::size_t textsPerRow, bool multiLabel) const;

private:
    std::filesystem::path m_file;
    mutable Strings m_savedLines;  // only the thread that saves uses them
    std::vector<LabelledRow> m_earlierRows;
    std::optional<bool> m_isMultiLabel;
};

}
