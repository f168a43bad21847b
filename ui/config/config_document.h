#pragma once

#include "core/config/fields.h"

#include <QObject>

namespace trainyard::ui {

// A configuration being edited. Its text is the truth, so the user's comments and order survive the form.
class ConfigDocument : public QObject {
    Q_OBJECT

public:
    struct Source {
        std::string text;
        std::filesystem::path file;  // relative paths start from its folder
        bool ownsFile = false;       // false for a draft, which has to be saved under a new name
    };

    using QObject::QObject;

    void open(Source source);
    void setText(std::string text);
    // Changes nothing, and returns the reason, if the value is not valid.
    std::optional<Problem> setField(const Field& field, const std::string& typed);
    // The text for `file`, with the paths that would change their meaning there made absolute.
    std::string textFor(const std::filesystem::path& file) const;
    // A draft's settings are safe once a run holds them.
    void markKept();

    const Source& source() const { return m_source; }
    // As of the last valid text.
    const Config& config() const { return m_config; }
    const std::optional<Problem>& problem() const { return m_problem; }
    bool modified() const { return m_source.text != m_savedText; }
    // For the form: with a path below the configuration's folder shortened.
    std::string shownValue(const Field& field) const;

signals:
    void opened();
    void changed();

private:
    Source m_source;
    std::string m_savedText;
    Config m_config;
    std::optional<Problem> m_problem;
};

}
