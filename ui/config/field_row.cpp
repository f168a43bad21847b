#include "ui/config/field_row.h"

#include "core/config/values.h"
#include "ui/common/path_question.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

#include <QAbstractItemView>
#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QMenu>
#include <QVBoxLayout>

namespace trainyard::ui {

FieldRow::FieldRow(const Field& field, ConfigDocument& document)
    : m_field(field), m_document(document), m_error(shrinkable(makeLabel({}, Tone::Error))) {
    auto* editor = makeEditor();
    editor->setObjectName(toQt(field.key));
    editor->setAccessibleName(labelOf(field));
    setFocusProxy(editor);
    m_error->setObjectName(toQt(field.key + ":error"));
    m_error->setWordWrap(true);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    layout->addWidget(editor);
    layout->addWidget(m_error);
    connect(&document, &ConfigDocument::replaced, this, [this] { m_refused = false; });
    connect(&document, &ConfigDocument::changed, this, &FieldRow::refresh);
    showChoice(nullptr);
}

void FieldRow::showChoice(const RecipeChoice* choice, bool sectionIsChosen) {
    m_sectionIsChosen = sectionIsChosen;
    m_chosen = choice ? std::optional(choice->value) : std::nullopt;
    auto tip = helpOf(m_field) + "\n\n" + toQt(m_field.key);
    if (choice && !choice->value.empty())
        tip += "\n\n" + tr("The recipe chose %1, because %2.")
                            .arg(wordsFor(m_field, choice->value), toQt(inFormWords(choice->reason)));
    setToolTip(plainToolTip(tip));
    if (m_line) m_line->setPlaceholderText(choice ? chosenWords(m_field, choice->value) : unsetWords(m_field));
    if (m_choice) listChoices();
    if (!m_line || !m_line->isModified()) refresh();  // not over what is being typed
}

QWidget* FieldRow::makeEditor() {
    Config defaults;
    const auto slot = m_field.slot(defaults);
    if (std::holds_alternative<bool*>(slot)) {
        m_check = new QCheckBox;
        connect(m_check, &QCheckBox::clicked, this, &FieldRow::commit);
        return m_check;
    }
    const bool threeWay = std::holds_alternative<std::optional<bool>*>(slot);
    if (!threeWay && !namesMetric(m_field) && (m_field.choices.empty() || !std::holds_alternative<std::string*>(slot)))
        return makeLineEdit(std::holds_alternative<std::filesystem::path*>(slot) ||
                            std::holds_alternative<LabelNames*>(slot) || m_field.has(Field::Folder));
    m_choice = new QComboBox;
    m_suggestions = toQt(threeWay ? Strings{"true", "false"} : m_field.choices);
    if (displayValue({}, m_field) == "auto") m_suggestions.removeAll("auto");
    for (const auto& choice : m_field.notForTraining) m_suggestions.removeAll(toQt(choice));
    m_choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_choice->setMaxVisibleItems(20);
    m_choice->setFocusPolicy(Qt::StrongFocus);
    connect(m_choice, &QComboBox::activated, this, &FieldRow::commit);
    return m_choice;
}

// The first item leaves the setting unset. Each other has its value as its data.
void FieldRow::listChoices() {
    const auto fallback = displayValue({}, m_field);
    auto unset = unsetWords(m_field);
    if (!fallback.empty() && fallback != "auto") unset = tr("Default: %1").arg(unset);
    QList<std::pair<QString, QString>> items{{m_chosen ? chosenWords(m_field, *m_chosen) : unset, {}}};
    for (const auto& value : m_suggestions) items.append({wordsFor(m_field, value.toStdString()), value});
    // In place, since the list may be open.
    for (int i = 0; i < items.size(); ++i) {
        if (i == m_choice->count()) m_choice->addItem({});
        m_choice->setItemText(i, items[i].first);
        m_choice->setItemData(i, items[i].second);
        if (i > 0) m_choice->setItemData(i, plainToolTip(items[i].second), Qt::ToolTipRole);
    }
    while (m_choice->count() > items.size()) m_choice->removeItem(m_choice->count() - 1);
    // The field may be narrower than its choices.
    m_choice->view()->setMinimumWidth(m_choice->view()->sizeHintForColumn(0) + fontMetrics().height() * 3 / 2);
}

QWidget* FieldRow::makeLineEdit(bool browses) {
    m_line = new QLineEdit;
    connect(m_line, &QLineEdit::editingFinished, this, &FieldRow::commit);
    if (browses) {
        auto* action = m_line->addAction(themedIcon("folder"), QLineEdit::TrailingPosition);
        action->setText(tr("Browse…"));
        connect(action, &QAction::triggered, this, &FieldRow::browse);
    }
    return m_line;
}

void FieldRow::browse() {
    using enum PathQuestion::Kind;
    const auto chosen = askForPath(this, {.kind = m_field.has(Field::Folder) ? Folder : File,
                                          .title = labelOf(m_field),
                                          .folder = m_document.source().file.parent_path()});
    if (chosen.empty()) return;
    m_line->setText(toQt(chosen));
    commit();
}

void FieldRow::offer(const QStringList& suggestions) {
    m_suggestions = suggestions;
    if (m_choice) {
        listChoices();
        refresh();
        return;
    }
    setPicker([this] { return pickSuggestion(); });
    m_pick->setVisible(!suggestions.isEmpty());
}

void FieldRow::setPicker(Picker pick) {
    m_picker = std::move(pick);
    if (m_pick) return;
    m_pick = m_line->addAction(themedIcon("choices"), QLineEdit::TrailingPosition);
    m_pick->setObjectName(toQt(m_field.key + ":choose"));
    m_pick->setText(tr("Choose"));
    m_pick->setShortcut(Qt::ALT | Qt::Key_Down);
    m_pick->setShortcutContext(Qt::WidgetShortcut);
    connect(m_pick, &QAction::triggered, this, [this] {
        const auto chosen = Picker(m_picker)();  // a copy, as the preview may offer others meanwhile
        if (!chosen) return;
        m_line->setText(*chosen);
        commit();
    });
}

std::optional<QString> FieldRow::pickSuggestion() {
    QMenu menu(this);
    for (const auto& suggestion : m_suggestions)
        menu.addAction(QString(suggestion).replace('&', "&&"))->setData(suggestion);
    const auto* chosen = menu.exec(m_line->mapToGlobal(m_line->rect().bottomLeft()));
    return chosen ? std::optional(chosen->data().toString()) : std::nullopt;
}

QString FieldRow::typed() const {
    if (m_check) return m_check->isChecked() ? "true" : "false";
    return m_choice ? m_choice->currentData().toString() : m_line->text();
}

bool FieldRow::commit() {
    if (!std::exchange(m_refused, false) && typed() == m_shown) return true;
    if (const auto problem = m_document.setField(m_field, valueOfWords(m_field, typed()))) {
        m_refused = true;
        showProblem(*problem);
    }
    return !m_refused;
}

void FieldRow::showProblem(const Problem& problem) {
    m_error->setText(withoutPlace(problem));
    m_error->show();
}

void FieldRow::refresh() {
    const auto* toggle = findField(m_field.section() + ".enabled");
    setEnabled(!toggle || m_field.isSwitch() || yamlValue(m_document.config(), *toggle) == "true" ||
               (m_sectionIsChosen && !isSetByUser(m_document.config(), toggle->key)));
    if (m_refused && isEnabled()) return;
    m_refused = false;
    m_error->hide();
    const bool isSet = isSetByUser(m_document.config(), m_field.key);
    const auto value = m_document.shownValue(m_field);
    if (m_check) m_check->setChecked((m_chosen && !isSet ? *m_chosen : value) == "true");
    const bool isUnsetAuto = value == "auto" && displayValue({}, m_field) == value;
    if (m_choice) showInList(isSet && !isUnsetAuto ? value : "");
    // A default that is a plain value shows as one. The placeholder has the words for any other.
    const bool isPlainDefault = !m_chosen && wordsFor(m_field, value) == toQt(value);
    if (m_line) showInLine(isSet || isPlainDefault ? value : "");
    m_shown = typed();
}

void FieldRow::showInList(const std::string& value) {
    // A metric that is not listed may be one that the run will not measure, which the preview then says.
    if (m_choice->findData(toQt(value)) < 0 && !value.empty()) m_choice->addItem(wordsFor(m_field, value), toQt(value));
    m_choice->setCurrentIndex(value.empty() ? 0 : m_choice->findData(toQt(value)));
}

void FieldRow::showInLine(const std::string& value) {
    if (const auto text = wordsFor(m_field, value); m_line->text() != text) {
        m_line->setText(text);
        // The end of a path or of a hub name says more than its start.
        if (!text.contains('/')) m_line->setCursorPosition(0);
    }
    m_line->setModified(false);
}

}
