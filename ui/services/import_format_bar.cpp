#include "ui/services/import_format_bar.h"

#include "core/config/values.h"
#include "core/data/records.h"
#include "ui/common/field_words.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QComboBox>
#include <QInputDialog>
#include <QSpinBox>

namespace trainyard::ui {
namespace {

// Each name is one that ICU knows.
constexpr auto usualEncodings = std::to_array<std::pair<const char*, const char*>>({
    {"UTF-8", ""},
    {"windows-1252", QT_TR_NOOP("Western")},
    {"windows-1250", QT_TR_NOOP("Central European")},
    {"windows-1251", QT_TR_NOOP("Cyrillic")},
    {"windows-1253", QT_TR_NOOP("Greek")},
    {"windows-1254", QT_TR_NOOP("Turkish")},
    {"windows-1255", QT_TR_NOOP("Hebrew")},
    {"windows-1256", QT_TR_NOOP("Arabic")},
    {"windows-1257", QT_TR_NOOP("Baltic")},
    {"windows-1258", QT_TR_NOOP("Vietnamese")},
    {"windows-874", QT_TR_NOOP("Thai")},
    {"GB18030", QT_TR_NOOP("Simplified Chinese")},
    {"Big5", QT_TR_NOOP("Traditional Chinese")},
    {"Shift_JIS", QT_TR_NOOP("Japanese")},
    {"EUC-JP", QT_TR_NOOP("Japanese")},
    {"windows-949", QT_TR_NOOP("Korean")},
    {"macintosh", QT_TR_NOOP("Western, Mac")},
    {"ISO-8859-15", QT_TR_NOOP("Western")},
    {"KOI8-R", QT_TR_NOOP("Cyrillic")},
    {"UTF-16LE", ""},
    {"UTF-16BE", ""},
});

QString automatically(const QString& found) {
    return found.isEmpty() ? QObject::tr("Automatic") : QObject::tr("Automatic: %1").arg(found);
}

std::string valueShownFor(const std::string& key, const std::string& yaml) {
    return displayValue(withChoices({}, {.settings = {{key, yaml}}}), fieldFor(key));
}

}

ImportFormatBar::ImportFormatBar() : m_skippedLines(new QSpinBox) {
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    for (const auto* key : {"data.encoding", "data.sheet", "data.delimiter", "data.quote", "data.header"}) addList(key);
    addControl("data.skip_rows", m_skippedLines);
    addList("task");
    layout->addStretch(1);
    m_skippedLines->setRange(0, 1'000'000);
    m_skippedLines->setMaximumWidth(fontMetrics().height() * 6);
    connect(m_skippedLines, &QSpinBox::valueChanged, this,
            [this](int lines) { emit chosen("data.skip_rows", std::to_string(lines)); });
}

void ImportFormatBar::addControl(const std::string& key, QWidget* control) {
    const auto& field = fieldFor(key);
    auto* caption = makeLabel(labelOf(field), Tone::Muted);
    caption->setBuddy(control);
    control->setObjectName("import." + toQt(key));
    control->setAccessibleName(labelOf(field));
    control->setToolTip(plainToolTip(toQt(inFormWords(field.help))));
    auto* group = stacked(rowOf({caption}), control);
    group->layout()->setSpacing(2);
    group->hide();
    layout()->addWidget(group);
    m_controls[key] = control;
}

void ImportFormatBar::addList(const std::string& key) {
    auto* list = new QComboBox;
    list->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    list->setMinimumWidth(fontMetrics().height() * 5);
    list->setMaximumWidth(fontMetrics().height() * (key == "task" ? 20 : 15));
    list->setMaxVisibleItems(24);
    addControl(key, list);
    connect(list, &QComboBox::activated, this, [this, key](int index) { pick(key, index); });
}

void ImportFormatBar::pick(const std::string& key, int index) {
    auto* list = qobject_cast<QComboBox*>(m_controls.at(key));
    if (const auto yaml = list->itemData(index); yaml.isValid()) {
        if (std::exchange(m_picked[key], index) != index) emit chosen(key, yaml.toString().toStdString());
        return;
    }
    const auto name = labelOf(fieldFor(key));
    const auto typed = QInputDialog::getText(this, name, name);
    if (typed.isEmpty())
        list->setCurrentIndex(m_picked[key]);
    else
        emit chosen(key, yamlText(typed.toStdString()));
}

// Entries are changed in place, so that a list which is open, or has the focus, stays as it is.
void ImportFormatBar::offer(const std::string& key, const std::vector<Option>& options, const std::string& current,
                            bool takesOthers) {
    auto* list = qobject_cast<QComboBox*>(m_controls.at(key));
    int count = 0;
    const auto put = [&](const QString& title, const QVariant& yaml) {
        if (count == list->count()) list->addItem({});
        list->setItemText(count, title);
        list->setItemData(count++, yaml);
    };
    for (const auto& option : options) put(option.title, toQt(option.yaml));
    const auto isCurrent = [&](const Option& option) { return lowerAscii(option.yaml) == lowerAscii(current); };
    const auto found = std::ranges::find_if(options, isCurrent);
    if (found == options.end()) put(toQt(valueShownFor(key, current)), toQt(current));
    if (takesOthers) put(tr("Other…"), {});
    while (list->count() > count) list->removeItem(count);
    list->setCurrentIndex(m_picked[key] = static_cast<int>(found - options.begin()));
}

void ImportFormatBar::present(const FileView& view, FileUse use) {
    const bool hasCells = view.showsLines
                              ? !dataFormatOf(view.file).ends_with("json") && dataFormatOf(view.file) != ".jsonl"
                              : view.firstRows.delimited || view.format.isWorkbook;
    const bool isDelimited = view.format.isText && hasCells;
    const std::map<std::string, bool> applies{{"data.encoding", view.format.isText},
                                              {"data.sheet", !view.format.sheets.empty()},
                                              {"data.delimiter", isDelimited},
                                              {"data.quote", isDelimited},
                                              {"data.header", hasCells},
                                              {"data.skip_rows", hasCells},
                                              {"task", use == FileUse::Train}};
    for (const auto& [key, control] : m_controls) control->parentWidget()->setVisible(applies.at(key));
    presentEncoding(view);
    presentDialect(view);
    presentTask(view);

    std::vector<Option> sheets{{tr("Automatic"), ""}};
    if (view.format.sheets.size() == 1 || !view.settings.sheet.empty()) sheets.clear();
    for (const auto& sheet : view.format.sheets) sheets.push_back({toQt(sheet), yamlText(sheet)});
    const auto sheet = view.format.sheets.size() == 1 && view.choices.chosen("data.sheet").empty()
                           ? view.format.sheets.front()
                           : view.settings.sheet;
    offer("data.sheet", sheets, sheet.empty() ? "" : yamlText(sheet));
    const QSignalBlocker blocker(m_skippedLines);
    if (const auto lines = static_cast<int>(view.settings.skipRows); lines != m_skippedLines->value())
        m_skippedLines->setValue(lines);
}

void ImportFormatBar::presentEncoding(const FileView& view) {
    const auto& marked = view.format.markedEncoding;
    m_controls.at("data.encoding")->setEnabled(marked.empty());
    if (!marked.empty()) {
        offer("data.encoding", {{tr("%1, as the file says").arg(toQt(marked)), ""}}, "");
        return;
    }
    std::vector<Option> options;
    options.reserve(usualEncodings.size());
    for (const auto& [name, script] : usualEncodings)
        options.push_back({*script == 0 ? QString(name) : QString("%1 (%2)").arg(tr(script), name), yamlText(name)});
    offer("data.encoding", options, yamlText(view.settings.encoding), true);
}

void ImportFormatBar::presentDialect(const FileView& view) {
    const auto ifFree = [&](const std::string& key, const QString& found) {
        return automatically(view.choices.chosen(key).empty() && !view.showsLines ? found : QString());
    };
    const auto delimiter = view.format.delimiter ? toQt(delimiterName(*view.format.delimiter)) : QString();
    offer("data.delimiter",
          {{ifFree("data.delimiter", delimiter), ""},
           {tr("Comma"), yamlText(",")},
           {tr("Semicolon"), yamlText(";")},
           {tr("Tab"), "tab"},
           {tr("Vertical bar"), yamlText("|")},
           {tr("Space"), yamlText(" ")},
           {tr("None: whole lines"), yamlText(std::string(1, noDelimiter))}},
          view.choices.chosen("data.delimiter"), true);
    offer("data.quote",
          {{tr("Automatic"), ""}, {tr("Double"), yamlText("\"")}, {tr("Single"), yamlText("'")}, {tr("None"), "none"}},
          view.choices.chosen("data.quote"));
    const auto header = view.firstRows.columns.empty() ? QString() : view.firstRows.hasHeader ? tr("Yes") : tr("No");
    offer("data.header", {{ifFree("data.header", header), ""}, {tr("Yes"), "true"}, {tr("No"), "false"}},
          view.choices.chosen("data.header"));
}

void ImportFormatBar::presentTask(const FileView& view) {
    const auto& field = *findField("task");
    const auto current = view.choices.chosen("task");
    std::vector<Option> options{
        {automatically(current.empty() && !view.showsLines ? wordsFor(field, view.task) : QString()), ""}};
    for (const auto& task : field.choices)
        if (task != "auto") options.push_back({wordsFor(field, task), task});
    offer("task", options, current);
}

Strings ImportFormatBar::keys() const {
    Strings keys;
    for (const auto& [key, control] : m_controls)
        if (control->isVisibleTo(this) && control->isEnabled()) keys.push_back(key);
    return keys;
}

void ImportFormatBar::focusOn(const std::string& key) {
    if (std::ranges::count(keys(), key) > 0) m_controls.at(key)->setFocus(Qt::TabFocusReason);
}

}
