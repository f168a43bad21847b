#pragma once

#include "core/config/fields.h"

#include <QDeadlineTimer>
#include <QObject>

namespace trainyard::ui {

// A configuration being edited. The form edits its text, which keeps the user's comments and the order of keys.
class ConfigDocument : public QObject {
    Q_OBJECT

public:
    struct Source {
        std::string text;
        std::filesystem::path file;    // relative paths start from its folder
        bool ownsFile = false;         // false for a proposal, which has to be saved under a new name
        std::filesystem::path origin;  // what the user opened
    };

    using QObject::QObject;

    void open(Source source);
    void setText(std::string text);
    // The same, but keys in quick succession are undone together.
    void typeText(std::string text);
    // Changes nothing, and returns the reason, if the value is not valid.
    std::optional<Problem> setField(const Field& field, const std::string& typed);
    void undo() { stepHistory(m_past, m_future); }
    void redo() { stepHistory(m_future, m_past); }
    void revert() { setText(m_savedText); }
    // The text for `file`, with the paths that would change their meaning there made absolute.
    std::string textFor(const std::filesystem::path& file) const;
    // Records that this text is stored: in its file or, for a proposal, in a run.
    void markSaved(const std::string& text);

    const Source& source() const { return m_source; }
    // Parsed from the last valid text.
    const Config& config() const { return m_config; }
    const std::optional<Problem>& problem() const { return m_problem; }
    bool modified() const { return m_source.text != m_savedText; }
    bool canUndo() const { return !m_past.empty(); }
    bool canRedo() const { return !m_future.empty(); }
    // The value for the form. A path below the configuration's folder is made relative.
    std::string shownValue(const Field& field) const;

signals:
    void opened();
    // The text was replaced by opening, undo or redo, so editors should drop half-typed values.
    void replaced();
    void changed();
    void saved();

private:
    void take(std::string text);
    void stepHistory(Strings& from, Strings& to);

    Source m_source;
    std::string m_savedText;
    Strings m_past;
    Strings m_future;
    QDeadlineTimer m_typing;
    Config m_config;
    std::optional<Problem> m_problem;
};

}
