#include "ui/services/reading_editor.h"

#include "core/config/config_file.h"
#include "core/config/values.h"
#include "core/tasks/remembered_choices.h"
#include "ui/config/config_document.h"
#include "ui/services/import_dialog.h"
#include "ui/services/navigator.h"
#include "ui/services/notifier.h"

#include <QWidget>

namespace trainyard::ui {

ReadingEditor::ReadingEditor(QWidget* window, ConfigDocument& document, Navigator& navigator, Notifier& notifier)
    : QObject(window), m_window(window), m_document(document), m_navigator(navigator), m_notifier(notifier) {
    connect(&navigator, &Navigator::importWanted, this, &ReadingEditor::edit);
    connect(&document, &ConfigDocument::opened, this, [this] { m_knownChoices.reset(); });
    connect(&document, &ConfigDocument::changed, this, [this] {
        if (!m_knownChoices) m_knownChoices = choicesIn(m_document.config());
    });
    connect(&document, &ConfigDocument::saved, this, &ReadingEditor::rememberTypedChoices);
}

void ReadingEditor::edit() {
    if (const auto& problem = m_document.problem()) {
        emit m_notifier.failed(*problem);
        return;
    }
    const auto config = m_document.config();
    if (config.data.train.empty()) {
        emit m_navigator.fieldWanted("data.train");
        return;
    }
    const auto imported = askHowToRead(m_window, {config.data.train, FileUse::Train, config});
    if (!imported) return;
    try {
        apply(imported->choices);
        if (imported->lacksLabels) emit m_navigator.labellingWanted();
    } catch (const InputError& error) {
        emit m_notifier.failed(error.problem());
    }
}

void ReadingEditor::apply(const ReadingChoices& choices) {
    const auto wanted = withChoices({}, choices);
    auto text = m_document.source().text;
    for (const auto& key : readingKeys()) {
        const auto& field = fieldFor(key);
        const auto value = yamlValue(wanted, field);
        if (value == yamlValue(m_document.config(), field)) continue;
        text = editedConfig(text, m_document.source().file, field, value == yamlValue({}, field) ? "null" : value);
    }
    m_document.setText(text);
    m_knownChoices = choicesIn(m_document.config());
}

void ReadingEditor::rememberTypedChoices() {
    const auto& file = m_document.config().data.train;
    const auto choices = choicesIn(m_document.config());
    if (file.empty() || std::exchange(m_knownChoices, choices) == choices) return;
    m_background.run([file, choices](const Watcher&) { rememberChoices(file, FileUse::Train, choices); }, [] {});
}

}
