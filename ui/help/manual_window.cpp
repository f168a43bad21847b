#include "ui/help/manual_window.h"

#include "ui/common/widgets.h"
#include "ui/help/manual_view.h"

#include <QLineEdit>
#include <QScreen>
#include <QSplitter>
#include <QToolButton>
#include <QTreeWidget>

namespace trainyard::ui {
namespace {

constexpr int placeRole = Qt::UserRole;

}

void ManualWindow::showFor(QWidget& parent, const QString& place) {
    auto* window = parent.findChild<ManualWindow*>();
    if (!window) window = new ManualWindow(parent);
    window->show();
    window->raise();
    window->activateWindow();
    if (!place.isEmpty() || window->m_place.isEmpty()) {
        window->m_search->clear();
        window->go(place.isEmpty() ? "README.md" : place);
    }
    window->m_view->setFocus();
}

ManualWindow::ManualWindow(QWidget& parent)
    : QWidget(&parent, Qt::Window), m_search(new QLineEdit), m_list(new QTreeWidget),
      m_nothingFound(wrapping(makeLabel(tr("No section has all of these words."), Tone::Muted))),
      m_view(new ManualView), m_back(makeAction(this, {"manualBack", tr("Back"), {}, Qt::ALT | Qt::Key_Left},
                                                [this] { step(m_past, m_future); })),
      m_forward(makeAction(this, {"manualForward", tr("Forward"), {}, Qt::ALT | Qt::Key_Right},
                           [this] { step(m_future, m_past); })) {
    const int unit = fontMetrics().height();
    setObjectName("manualWindow");
    setWindowTitle(tr("Manual"));
    m_search->setObjectName("manualSearch");
    m_search->setPlaceholderText(tr("Search the manual"));
    m_search->setAccessibleName(m_search->placeholderText());
    m_search->setClearButtonEnabled(true);
    m_list->setObjectName("manualContents");
    m_list->setAccessibleName(tr("Contents"));
    m_list->setHeaderHidden(true);
    m_list->setIndentation(unit);
    m_list->setTextElideMode(Qt::ElideMiddle);  // what a search found ends in the section's title
    m_nothingFound->setObjectName("manualNothingFound");
    m_nothingFound->setAlignment(Qt::AlignCenter);
    (new QVBoxLayout(m_list->viewport()))->addWidget(m_nothingFound);
    makeAction(this, {.name = "manualFind", .key = QKeySequence::Find}, [this] {
        m_search->setFocus();
        m_search->selectAll();
    });
    makeAction(this, {.name = "manualClose"}, [this] {
        close();
    })->setShortcuts({Qt::Key_Escape, Qt::CTRL | Qt::Key_W});

    auto* layout = new QVBoxLayout(this);
    layout->addLayout(rowOf({buttonFor(m_back), buttonFor(m_forward), m_search}, m_search));
    layout->addWidget(makeSplitter("manualSplit", Qt::Horizontal, m_list, m_view, 25), 1);
    setTabOrder(m_search, m_list);
    setTabOrder(m_list, m_view);
    resize(QSize(unit * 76, unit * 54).boundedTo(screen()->availableSize() * 0.9));
    listContents();

    connect(m_search, &QLineEdit::textChanged, this,
            [this](const QString& words) { words.trimmed().isEmpty() ? listContents() : listFound(); });
    connect(m_search, &QLineEdit::returnPressed, this, [this] {
        if (m_list->topLevelItemCount() == 0) return;
        if (!m_list->currentItem()) m_list->setCurrentItem(m_list->topLevelItem(0));
        m_list->setFocus();
    });
    connect(m_list, &QTreeWidget::itemSelectionChanged, this, [this] { showItem(m_list->selectedItems().value(0)); });
    connect(m_list, &QTreeWidget::itemActivated, this, &ManualWindow::showItem);
    connect(m_view, &ManualView::placeWanted, this, &ManualWindow::go);
}

void ManualWindow::listContents() {
    const QSignalBlocker blocker(m_list);
    m_list->clear();
    m_list->setRootIsDecorated(true);
    m_nothingFound->hide();
    QTreeWidgetItem* page = nullptr;
    for (const auto& section : m_manual.sections()) {
        if (section.level > 2) continue;
        const bool startsPage = section.level == 1 || !page;
        auto* item = startsPage ? new QTreeWidgetItem(m_list) : new QTreeWidgetItem(page);
        item->setText(0, section.title);
        item->setData(0, placeRole, startsPage ? section.page : section.place());
        if (startsPage) page = item;
    }
}

void ManualWindow::listFound() {
    const QSignalBlocker blocker(m_list);
    m_list->clear();
    m_list->setRootIsDecorated(false);
    for (const auto* section : m_manual.search(m_search->text())) {
        const auto page = m_manual.titleOf(section->page);
        auto* item = new QTreeWidgetItem(m_list, {section->level == 1 ? page : page + " › " + section->title});
        item->setData(0, placeRole, section->place());
    }
    m_nothingFound->setVisible(m_list->topLevelItemCount() == 0);
}

void ManualWindow::showItem(const QTreeWidgetItem* item) {
    if (!item) return;
    go(item->data(0, placeRole).toString());
    m_view->markWords(m_search->text());
}

void ManualWindow::go(const QString& place) {
    if (!m_place.isEmpty() && place != m_place) {
        m_past << Visit{m_place, m_view->topPosition()};
        m_future.clear();
    }
    showPlace(place);
}

void ManualWindow::step(QList<Visit>& from, QList<Visit>& to) {
    if (from.isEmpty()) return;
    to << Visit{m_place, m_view->topPosition()};
    const auto visit = from.takeLast();
    showPlace(visit.place);
    m_view->scrollToPosition(visit.position);
}

void ManualWindow::showPlace(const QString& place) {
    m_place = place;
    m_view->showPlace(place);
    m_back->setEnabled(!m_past.isEmpty());
    m_forward->setEnabled(!m_future.isEmpty());

    // The list follows a link: to its section if that is listed, or else to its page.
    QTreeWidgetItem* listed = nullptr;
    for (QTreeWidgetItemIterator item(m_list); *item; ++item)
        if (const auto its = (*item)->data(0, placeRole).toString(); its == place || (its == m_view->page() && !listed))
            listed = *item;
    const QSignalBlocker blocker(m_list);
    m_list->setCurrentItem(listed);
}

}
