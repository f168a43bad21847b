#pragma once

#include "core/tasks/file_use.h"
#include "ui/services/background.h"

namespace trainyard::ui {

class ConfigDocument;
class Navigator;
class Notifier;

// Keeps a configuration and the choices for its training file in step.
class ReadingEditor : public QObject {
    Q_OBJECT

public:
    ReadingEditor(QWidget* window, ConfigDocument& document, Navigator& navigator, Notifier& notifier);

    // Shows the import view for the training file. What the user changes there is one step to undo.
    void edit();

private:
    void apply(const ReadingChoices& choices);
    // Choices that were typed into the form count as the file's once they are trained with or saved.
    void rememberTypedChoices();

    QWidget* m_window;
    ConfigDocument& m_document;
    Navigator& m_navigator;
    Notifier& m_notifier;
    std::optional<ReadingChoices> m_knownChoices;  // as they were opened, or last remembered
    Background m_background;
};

}
