#include "ui/services/import_table.h"

#include "ui/common/table_style.h"
#include "ui/common/text.h"

#include <QComboBox>
#include <QEvent>
#include <QHeaderView>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QStyledItemDelegate>

#include <numeric>
#include <ranges>

namespace trainyard::ui {
namespace {

// Making more would stall the window. Any column can be named on the Setup page.
constexpr std::size_t mostRoleLists = 150;
constexpr int roleListMargin = 2;

QString roleTitle(const FileView& view, const std::string& key) {
    if (view.roleNames.contains(key)) {
        const auto name = toQt(view.roleNames.at(key));
        return name.left(1).toUpper() + name.mid(1);
    }
    static const std::map<std::string, const char*> titles{
        {"data.text", QT_TR_NOOP("Text")},          {"data.text_pair", QT_TR_NOOP("Second text")},
        {"data.label", QT_TR_NOOP("Label")},        {"data.target", QT_TR_NOOP("Target")},
        {"data.chosen", QT_TR_NOOP("Chosen")},      {"data.rejected", QT_TR_NOOP("Rejected")},
        {"data.negatives", QT_TR_NOOP("Negatives")}};
    return QObject::tr(titles.at(key));
}

// The first column is the line's number.
TableContents contentsOfView(const std::shared_ptr<const FileView>& view) {
    const auto& table = view->firstRows;
    TableContents contents{.titles = {view->format.isText ? QObject::tr("Line") : QObject::tr("Row")}};
    for (const auto& column : table.columns)
        contents.titles << (view->showsLines      ? QObject::tr("As the file has it")
                            : column.name.empty() ? QObject::tr("Column %1").arg(contents.titles.size() - 1)
                                                  : toQt(column.name).left(100).simplified());
    for (const auto line : table.lines) contents.keys << QString::number(line);
    contents.cell = [view](int row, int column) {
        constexpr std::size_t mostBytes = 4000;
        if (column == 0) return countCell(view->firstRows.lines.at(row));
        // Bytes that are not yet in the right encoding show as U+FFFD.
        auto text = QString::fromStdString(view->firstRows.columns.at(column - 1).cells.at(row).substr(0, mostBytes));
        return textCell(view->showsLines ? text.replace('\t', " ⇥ ") : text);
    };
    return contents;
}

// Greys what is not read, and marks the line that a problem is on.
class ImportCellDelegate final : public QStyledItemDelegate {
public:
    using ToneOf = std::function<QPalette::ColorRole(const QModelIndex&)>;

    ImportCellDelegate(QObject* parent, ToneOf toneOf) : QStyledItemDelegate(parent), m_toneOf(std::move(toneOf)) {}

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        option->palette.setColor(QPalette::Text, option->palette.color(m_toneOf(index)));
    }

private:
    ToneOf m_toneOf;
};

}

ImportTable::ImportTable() : m_view(std::make_shared<FileView>()), m_strip(new QWidget(this)) {
    setObjectName("importRows");
    setAccessibleName(tr("The file as it is read"));
    setModel(&m_model);
    setItemDelegate(new ImportCellDelegate(this, [this](const QModelIndex& index) {
        const auto& problem = m_view->problem;
        if (problem && problem->file == m_view->file && problem->line == m_view->firstRows.lines.at(index.row()))
            return QPalette::BrightText;
        return index.column() == 0 || isUnused(index.column() - 1) ? QPalette::PlaceholderText : QPalette::Text;
    }));
    styleAsRows(*this, SingleSelection);
    horizontalHeader()->setSectionsClickable(false);
    horizontalHeader()->setStretchLastSection(true);
    m_strip->setAutoFillBackground(true);
    connect(horizontalHeader(), &QHeaderView::sectionResized, this, &ImportTable::placeLists);
}

void ImportTable::present(std::shared_ptr<const FileView> view, bool keepsOthers) {
    m_view = std::move(view);
    m_keepsOthers = keepsOthers;
    m_roles.assign(m_view->firstRows.columns.size(), "");
    const bool isReshaped = m_model.setContents(contentsOfView(m_view));
    makeLists();
    if (isReshaped) fitColumns();
    updateGeometries();
}

// The lists that are there stay, so that the one in use keeps the focus.
void ImportTable::makeLists() {
    const auto count = m_view->offeredRoles.empty() ? 0 : std::min(m_view->references.size(), mostRoleLists);
    for (; m_lists.size() > count; m_lists.pop_back()) delete m_lists.back();
    for (auto column = m_lists.size(); column < count; ++column) {
        auto* list = new QComboBox(m_strip);
        list->setObjectName(QString("importRole%1").arg(column));
        list->setFocusPolicy(Qt::StrongFocus);
        list->installEventFilter(this);
        connect(list, &QComboBox::activated, this,
                [this, list, column] { emit rolePicked(column, list->currentData().toString().toStdString()); });
        setTabOrder(m_lists.empty() ? previousInFocusChain() : m_lists.back(), list);
        m_lists.push_back(list);
        list->show();
    }
    QStringList roles = toQt(m_view->offeredRoles) << QString();
    if (m_keepsOthers) roles << leftOut;
    for (std::size_t column = 0; column < count; ++column) {
        auto* list = m_lists[column];
        const auto title = m_model.headerData(static_cast<int>(column) + 1, Qt::Horizontal, Qt::DisplayRole);
        list->setAccessibleName(tr("Role of %1").arg(title.toString()));
        if (list->property("roles") == roles) {
            for (int item = 0; const auto& key : m_view->offeredRoles)
                list->setItemText(item++, roleTitle(*m_view, key));
            continue;
        }
        list->setProperty("roles", roles);
        list->clear();
        for (const auto& key : m_view->offeredRoles) list->addItem(roleTitle(*m_view, key), toQt(key));
        list->addItem(m_keepsOthers ? tr("Keep") : tr("Not used"), QString());
        if (m_keepsOthers) list->addItem(tr("Leave out"), leftOut);
    }
}

void ImportTable::showRoles(const Strings& roles) {
    m_roles = roles;
    for (std::size_t column = 0; column < m_lists.size(); ++column)
        m_lists[column]->setCurrentIndex(m_lists[column]->findData(toQt(roles.at(column))));
    viewport()->update();
}

QStringList ImportTable::describeRoles() const {
    constexpr qsizetype mostNamed = 3;
    QStringList roles;
    for (const auto& key : m_view->offeredRoles) {
        QStringList names;
        for (int column = 1; const auto& role : m_roles) {
            if (role == key) names << m_model.headerData(column, Qt::Horizontal, Qt::DisplayRole).toString();
            ++column;
        }
        if (names.size() > mostNamed) names = {tr("%1 columns").arg(names.size())};
        if (!names.isEmpty()) roles << roleTitle(*m_view, key) + ": " + names.join(", ");
    }
    return roles;
}

void ImportTable::focusOnRole(const std::string& key) {
    auto found = std::ranges::find(m_roles, key);
    if (found == m_roles.end()) found = std::ranges::find(m_roles, "");
    const auto column = static_cast<std::size_t>(found - m_roles.begin());
    if (!m_lists.empty()) m_lists[column < m_lists.size() ? column : 0]->setFocus();
}

bool ImportTable::isUnused(int column) const {
    return !m_lists.empty() && m_roles.at(column) == (m_keepsOthers ? leftOut : "");
}

// By the lengths of a few cells, since measuring a wide table would take long.
void ImportTable::fitColumns() {
    constexpr std::size_t measuredRows = 30;
    const int unit = fontMetrics().height();
    const int narrowest = m_lists.empty() ? unit * 4 : m_lists.front()->sizeHint().width() + 2 * roleListMargin;
    const auto& columns = m_view->firstRows.columns;
    const QScopedValueRollback placing(m_placesLists, true);
    setColumnWidth(0, unit * 4);
    std::vector<int> widths;
    for (const auto& column : columns | std::views::take(mostRoleLists)) {
        auto longest = column.name.size();
        for (const auto& cell : column.cells | std::views::take(measuredRows)) longest = std::max(longest, cell.size());
        const int wanted = static_cast<int>(std::min<std::size_t>(longest, 200)) * fontMetrics().averageCharWidth();
        widths.push_back(std::max(narrowest, wanted + unit));
    }
    // The widest give way first, so that every column's role is in sight if that can be.
    const int room = width() - unit * 6;
    const auto totalWith = [&](int widest) {
        return std::accumulate(widths.begin(), widths.end(), 0,
                               [&](int total, int each) { return total + std::min(each, widest); });
    };
    int widest = std::max(room, unit * 16);
    while (widest > unit * 16 && totalWith(widest) > room) widest -= unit;
    for (int column = 1; const int each : widths) setColumnWidth(column++, std::min(each, widest));
}

// QTableView leaves room for its header alone, so the strip's is added afterwards.
void ImportTable::updateGeometries() {
    if (m_placesLists) return;
    {
        const QScopedValueRollback placing(m_placesLists, true);
        const int strip = m_lists.empty() ? 0 : m_lists.front()->sizeHint().height() + 2 * roleListMargin;
        const int header = std::max(0, horizontalHeader()->sizeHint().height());
        horizontalHeader()->setMinimumHeight(header + strip);
        QTableView::updateGeometries();
        const auto both = horizontalHeader()->geometry();
        horizontalHeader()->setMinimumHeight(0);
        horizontalHeader()->setGeometry(both.adjusted(0, strip, 0, 0));
        m_strip->setGeometry(both.x(), both.y(), both.width(), strip);
    }
    placeLists();
}

void ImportTable::scrollContentsBy(int dx, int dy) {
    QTableView::scrollContentsBy(dx, dy);
    placeLists();
}

void ImportTable::placeLists() {
    if (m_placesLists) return;
    for (int column = 1; auto* list : m_lists) {
        const int room = std::min(columnWidth(column) - 2 * roleListMargin, fontMetrics().height() * 10);
        list->setGeometry(columnViewportPosition(column) + roleListMargin, roleListMargin, room,
                          list->sizeHint().height());
        ++column;
    }
}

bool ImportTable::eventFilter(QObject* watched, QEvent* event) {
    const auto list = std::ranges::find(m_lists, watched);
    if (list != m_lists.end() && event->type() == QEvent::FocusIn) {
        const auto place = (*list)->geometry();
        const int beyond = place.left() < 0 ? place.left() : std::max(0, place.right() - m_strip->width());
        horizontalScrollBar()->setValue(horizontalScrollBar()->value() + beyond);
    }
    return list == m_lists.end() && QTableView::eventFilter(watched, event);
}

}
