#pragma once

#include "core/config/fields.h"

#include <QDeadlineTimer>
#include <QObject>

namespace trainyard::ui {

// A configuration being edited. Its text is the truth, so the user's comments and order survive the form.
class ConfigDocument : public QObject {
    Q_OBJECT

public:
    struct Source {
        std::string text;
        std::filesystem::path file;     // relative paths start from its folder
        bool ownsFile = false;          // false for a proposal, which has to be saved under a new name
        std::filesystem::path subject;  // what the user opened
    };

    using QObject::QObject;

    void open(Source source);
    void setText(std::string text);
    // The same, but keys in quick succession are undone together.
    void typeText(std::string text);
    // Changes nothing, and returns the reason, if the value is not valid.
    std::optional<Problem> setField(const Field& field, const std::string& typed);
    void undo() { travel(m_past, m_future); }
    void redo() { travel(m_future, m_past); }
    void revert() { setText(m_savedText); }
    // The text for `file`, with the paths that would change their meaning there made absolute.
    std::string textFor(const std::filesystem::path& file) const;
    // This text is safe now: in its file or, for a proposal, in a run.
    void markSaved(const std::string& text);

    const Source& source() const { return m_source; }
    // As of the last valid text.
    const Config& config() const { return m_config; }
    const std::optional<Problem>& problem() const { return m_problem; }
    bool modified() const { return m_source.text != m_savedText; }
    bool canUndo() const { return !m_past.empty(); }
    bool canRedo() const { return !m_future.empty(); }
    // For the form: with a path below the configuration's folder shortened.
    std::string shownValue(const Field& field) const;

signals:
    void opened();
    // By opening, undoing or redoing: whatever is half typed no longer counts.
    void replaced();
    void changed();
    void saved();

private:
    void take(std::string text);
    void travel(Strings& from, Strings& to);

    Source m_source;
    std::string m_savedText;
    Strings m_past;
    Strings m_future;
    QDeadlineTimer m_typing;
    Config m_config;
    std::optional<Problem> m_problem;
};

}
