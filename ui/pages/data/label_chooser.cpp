#include "ui/pages/data/label_chooser.h"

#include "core/base/numbers.h"
#include "ui/common/text.h"

#include <QApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QVBoxLayout>

namespace trainyard::ui {
namespace {

constexpr std::size_t digitKeys = 9;
// Typed first, it lets a search start with a digit.
constexpr QChar searchKey = u'/';

bool startsWithDigit(const LabelChooser::Choice& choice) {
    return !choice.name.empty() && choice.name.front() >= '0' && choice.name.front() <= '9';
}

// How well a label answers a search: 0 if it is the text, 1 if it starts with it, 2 if it has each of its words.
std::optional<int> closenessOf(const QString& label, const QString& typed) {
    const auto spaced = [](QString text) { return text.replace('_', ' '); };
    const auto name = spaced(label);
    const auto wanted = spaced(typed);
    if (name.startsWith(wanted, Qt::CaseInsensitive)) return name.size() == wanted.size() ? 0 : 1;
    const auto has = [&](const QString& word) { return name.contains(word, Qt::CaseInsensitive); };
    return std::ranges::all_of(wanted.split(' ', Qt::SkipEmptyParts), has) ? std::optional(2) : std::nullopt;
}

}

std::vector<LabelChooser::Choice> LabelChooser::choicesOf(const Strings& names,
                                                          const std::map<std::string, double>& probabilities) {
    std::vector<Choice> choices;
    choices.reserve(names.size());
    for (const auto& name : names) {
        const auto found = probabilities.find(name);
        choices.push_back(
            {.name = name, .probability = found == probabilities.end() ? std::nullopt : std::optional(found->second)});
    }
    return choices;
}

LabelChooser::LabelChooser(const QString& name)
    : m_search(new QLineEdit), m_list(new TableOf<Entry>(qPrintable(name + "Choices"), tr("Labels to choose from"))) {
    m_search->setObjectName(name + "Search");
    m_search->setAccessibleName(tr("Find a label"));
    m_search->installEventFilter(this);
    m_list->setSortingEnabled(false);
    m_list->horizontalHeader()->setSectionsClickable(false);
    m_list->setWideColumn(1);
    m_list->setFocusProxy(m_search);
    setFocusProxy(m_search);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_search);
    layout->addWidget(m_list, 1);

    connect(m_search, &QLineEdit::textEdited, this, &LabelChooser::showEntries);
    connect(m_list, &DataTable::clicked, this,
            [this](const QModelIndex& index) { take(Entry(m_entries.at(index.row()))); });
    offer({});
}

void LabelChooser::offer(Offer offer) {
    m_offer = std::move(offer);
    m_ticked.clear();
    // A suggestion that is not listed, as after an undo of a new label, would be taken unseen.
    for (const auto& choice : m_offer.choices)
        if (std::ranges::count(m_offer.suggested, choice.name) > 0) m_ticked.insert(choice.name);
    m_search->setText({});
    showHint();
    showEntries();
}

void LabelChooser::addKey(QAction* action) {
    action->setShortcutContext(Qt::WidgetShortcut);
    action->setAutoRepeat(false);
    m_search->addAction(action);
}

void LabelChooser::showHint() {
    const bool needsSlash = m_offer.choices.size() > digitKeys && std::ranges::any_of(m_offer.choices, startsWithDigit);
    m_search->setPlaceholderText(m_offer.isScore ? tr("Type another score")
                                 : needsSlash    ? tr("Press a label's digit, or type / and its name")
                                                 : tr("Press a label's digit, or type to find or add one"));
}

// A few labels keep their keys from row to row, so that the hand learns them. Of many, the likeliest get the keys.
std::vector<LabelChooser::Entry> LabelChooser::keyedEntries() const {
    const auto& choices = m_offer.choices;
    const bool areDigits =
        std::ranges::all_of(choices, [](const Choice& each) { return each.name.size() == 1 && startsWithDigit(each); });
    std::vector<Entry> entries;
    entries.reserve(choices.size());
    for (const auto& choice : choices) entries.push_back({.choice = choice});
    if (m_offer.isScore) return entries;
    if (choices.size() > digitKeys && !areDigits)
        std::ranges::stable_sort(entries, std::greater(), [](const Entry& entry) { return entry.choice.probability; });
    for (std::size_t i = 0; i < entries.size() && (areDigits || i < digitKeys); ++i)
        entries[i].key = areDigits ? toQt(entries[i].choice.name) : QString::number(i + 1);
    return entries;
}

std::vector<LabelChooser::Entry> LabelChooser::entriesFound() const {
    if (m_offer.isScore) return numberTyped();
    const auto typed = typedName();
    std::vector<std::pair<int, const Choice*>> found;
    for (const auto& choice : m_offer.choices)
        if (const auto closeness = closenessOf(toQt(choice.name), typed)) found.emplace_back(*closeness, &choice);
    std::ranges::stable_sort(found, {}, [&](const auto& each) {
        return std::tuple(toQt(each.second->name) != typed, each.first, -each.second->probability.value_or(0));
    });
    std::vector<Entry> entries;
    entries.reserve(found.size() + 1);
    for (const auto& [closeness, choice] : found) entries.push_back({.choice = *choice});
    if (!typed.isEmpty() && (found.empty() || found.front().first > 0))
        entries.push_back({.choice = {.name = typed.toStdString(), .note = tr("a new label")},
                           .key = tr("Shift+Return"),
                           .isNew = true});
    return entries;
}

std::vector<LabelChooser::Entry> LabelChooser::numberTyped() const {
    const auto text = typedName().replace(locale().decimalPoint(), ".").toStdString();
    if (!parseNumber(text)) return {};
    return {{.choice = {.name = text}}};
}

QString LabelChooser::typedName() const {
    const auto text = m_search->text();
    return (text.startsWith(searchKey) ? text.mid(1) : text).trimmed();
}

void LabelChooser::showEntries() {
    const bool isSearching = !m_search->text().isEmpty();
    m_entries = m_offer.choices.empty() ? std::vector<Entry>() : isSearching ? entriesFound() : keyedEntries();
    const auto label = [ticked = m_ticked, multiLabel = m_offer.multiLabel](const Entry& entry) {
        auto text = toQt(entry.choice.name);
        if (multiLabel) text.prepend(ticked.contains(entry.choice.name) ? u"☑ " : u"☐ ");
        if (!entry.choice.note.isEmpty()) text += " (" + entry.choice.note + ')';
        return textCell(text);
    };
    TableOf<Entry>::Columns columns{{tr("Key"), [](const Entry& entry) { return textCell(entry.key); }},
                                    {m_offer.isScore ? tr("Score") : tr("Label"), label}};
    if (std::ranges::any_of(m_offer.choices, [](const Choice& each) { return each.probability.has_value(); }))
        columns.push_back({tr("Chance"), [](const Entry& entry) {
                               return withBar(numberCell(entry.choice.probability, 2),
                                              entry.choice.probability.value_or(0));
                           }});
    m_list->setRows(m_entries, std::move(columns));

    // A new label is never selected by itself, or a slip of the finger would make one.
    const auto first = std::ranges::find_if(m_entries, [&](const Entry& entry) {
        return isSearching ? !entry.isNew : !m_offer.multiLabel && m_ticked.contains(entry.choice.name);
    });
    m_list->selectKeys(first == m_entries.end() ? QStringList()
                                                : QStringList(QString::number(first - m_entries.begin())));
    if (first == m_entries.end()) m_list->selectionModel()->clearCurrentIndex();
    m_list->scrollToTop();
}

bool LabelChooser::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == QEvent::ShortcutOverride && leavesToShortcut(*static_cast<QKeyEvent*>(event))) {
        event->ignore();
        return true;
    }
    if (event->type() == QEvent::KeyPress && press(*static_cast<QKeyEvent*>(event))) return true;
    return QWidget::eventFilter(watched, event);
}

// A line edit keeps Space, Delete and Redo for itself, even when it is empty.
bool LabelChooser::leavesToShortcut(const QKeyEvent& key) const {
    return m_search->text().isEmpty() &&
           (key.key() == Qt::Key_Space || key.key() == Qt::Key_Delete || key.matches(QKeySequence::Redo));
}

bool LabelChooser::press(QKeyEvent& key) {
    const bool isSearching = !m_search->text().isEmpty();
    switch (key.key()) {
    case Qt::Key_Up:
    case Qt::Key_Down:
    case Qt::Key_PageUp:
    case Qt::Key_PageDown: QApplication::sendEvent(m_steered && !isSearching ? m_steered : m_list, &key); return true;
    case Qt::Key_Return:
    case Qt::Key_Enter:
        // Ctrl+Return is meant for Train, and comes here while that is disabled.
        if (!key.isAutoRepeat() && !key.modifiers().testFlag(Qt::ControlModifier))
            pressReturn(key.modifiers().testFlag(Qt::ShiftModifier));
        return true;
    case Qt::Key_Escape:
        m_search->setText({});
        showEntries();
        return isSearching;
    default: break;
    }
    if (isSearching) return false;
    if (key.matches(QKeySequence::Undo)) {
        emit undoWanted();
        return true;
    }
    if (key.text().size() != 1 || !key.text().front().isPrint()) return false;
    if (m_offer.choices.empty() || key.key() == Qt::Key_Space) return true;
    if (m_offer.isScore || key.text().front() < u'0' || key.text().front() > u'9') return false;
    // A key that is held down would label rows that nobody has read.
    const auto entry = std::ranges::find(m_entries, key.text(), &Entry::key);
    if (entry != m_entries.end() && !key.isAutoRepeat()) take(Entry(*entry));
    return true;
}

void LabelChooser::pressReturn(bool withShift) {
    if (m_entries.empty()) return;
    if (withShift && m_entries.back().isNew)
        take(Entry(m_entries.back()));
    else if (m_offer.multiLabel && m_search->text().isEmpty())
        emit chosen({m_ticked.begin(), m_ticked.end()});
    else if (const auto entry = m_list->selected())
        take(*entry);
}

void LabelChooser::take(const Entry& entry) {
    if (!m_offer.multiLabel) {
        emit chosen({entry.choice.name});
        return;
    }
    if (entry.isNew) m_offer.choices.push_back(entry.choice);
    if (m_ticked.erase(entry.choice.name) == 0) m_ticked.insert(entry.choice.name);
    m_search->setText({});
    showEntries();
}

}
