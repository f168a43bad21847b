#pragma once

#include "core/data/corrected_rows.h"

namespace trainyard {

// A data set's corrections as they are in their file, with undo and redo. Each change is saved before it counts, so
// after an InputError all is as it was. What another program writes to the file is taken up, never written over.
class CorrectionHistory {
public:
    using Edit = std::function<Corrections(const CorrectedRows&)>;

    // Reads their corrections. The steps so far are kept if the file and its entries are still the same.
    void open(std::shared_ptr<const FileRows> files);
    // Does that again if the file has changed.
    void reload();
    // `edit` gives all the corrections that there should be. If they are those of now, there is no step.
    void change(const Edit& edit, std::string title);
    void undo() { step(m_past, m_future); }
    void redo() { step(m_future, m_past); }

    // Null until it is opened.
    const std::shared_ptr<const CorrectedRows>& rows() const { return m_rows; }
    std::optional<std::string> undoTitle() const { return titleOfLast(m_past); }
    std::optional<std::string> redoTitle() const { return titleOfLast(m_future); }

private:
    // Only what differs from the present list, since a step mostly adds one entry to many.
    struct Step {
        std::string title;
        std::size_t sharedEntries = 0;
        Corrections rest;
    };
    using FileStamp = std::pair<std::filesystem::file_time_type, std::uintmax_t>;

    static FileStamp stampOf(const FileRows& files);
    static std::optional<std::string> titleOfLast(const std::vector<Step>& steps);
    // Returns the step that leads back.
    Step save(Corrections corrections, std::string title);
    void step(std::vector<Step>& from, std::vector<Step>& to);

    std::shared_ptr<const CorrectedRows> m_rows;
    FileStamp m_stamp;
    std::vector<Step> m_past;
    std::vector<Step> m_future;
};

}
