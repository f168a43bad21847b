#include "ui/pages/data/rows_filter_bar.h"

#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QComboBox>
#include <QKeyEvent>
#include <QLineEdit>
#include <QListView>

namespace trainyard::ui {

RowsFilterBar::RowsFilterBar()
    : m_search(new QLineEdit), m_label(makeChoice("rowsLabel", tr("Label"))),
      m_split(makeChoice("rowsSplit", tr("Split"))), m_kind(makeChoice("rowsKind", tr("Kind of row"))) {
    m_search->setObjectName("rowsSearch");
    m_search->setAccessibleName(tr("Search the rows"));
    m_search->setPlaceholderText(tr("Search for words, or \"a phrase\""));
    m_search->setClearButtonEnabled(true);
    m_label->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_label->setMinimumContentsLength(20);
    m_label->addItem(tr("Any label"));
    if (auto* list = qobject_cast<QListView*>(m_label->view())) list->setUniformItemSizes(true);
    // In the order of RowSplit and of RowKind.
    m_split->addItems({tr("Any split"), tr("Training"), tr("Validation"), tr("Test")});
    m_kind->addItems({tr("All rows"), tr("Not dropped"), tr("Duplicates"), tr("Repeats"), tr("Conflicts"), tr("Leaks"),
                      tr("Corrected"), tr("Relabelled"), tr("Dropped"), tr("Added")});
    auto* row = rowOf({m_search, m_label, m_split, m_kind}, m_search);
    row->setContentsMargins({});
    setLayout(row);
    setFocusProxy(m_search);
    connect(m_search, &QLineEdit::textChanged, this, &RowsFilterBar::changed);
}

QComboBox* RowsFilterBar::makeChoice(const char* name, const QString& title) {
    auto* choice = new QComboBox;
    choice->setObjectName(name);
    choice->setAccessibleName(title);
    choice->setMaxVisibleItems(20);
    connect(choice, &QComboBox::currentIndexChanged, this, &RowsFilterBar::changed);
    return choice;
}

RowQuery RowsFilterBar::query() const {
    RowQuery query{.search = m_search->text().toStdString(), .kind = static_cast<RowKind>(m_kind->currentIndex())};
    if (m_label->currentIndex() > 0) query.labels = {m_labels.at(m_label->currentIndex() - 1)};
    if (m_split->currentIndex() > 0) query.split = static_cast<RowSplit>(m_split->currentIndex() - 1);
    return query;
}

bool RowsFilterBar::filters() const {
    return !m_search->text().trimmed().isEmpty() || m_label->currentIndex() > 0 || m_split->currentIndex() > 0 ||
           m_kind->currentIndex() > 0;
}

void RowsFilterBar::offerLabels(const Strings& labels) {
    m_label->setVisible(!labels.empty());
    if (labels == m_labels) return;
    const QSignalBlocker quiet(this);
    const auto chosen = query().labels;
    m_label->clear();
    m_labels = labels;
    m_label->addItems(QStringList{tr("Any label")} + toQt(labels));
    if (const auto found = std::ranges::find_first_of(labels, chosen); found != labels.end())
        m_label->setCurrentIndex(1 + static_cast<int>(found - labels.begin()));
}

void RowsFilterBar::clear() { showOnly(RowKind::All); }

void RowsFilterBar::showOnly(RowKind kind) {
    const QSignalBlocker quiet(this);
    m_search->clear();
    m_label->setCurrentIndex(0);
    m_split->setCurrentIndex(0);
    m_kind->setCurrentIndex(static_cast<int>(kind));
}

void RowsFilterBar::startSearch(const QString& text) {
    m_search->setFocus();
    text.isEmpty() ? m_search->selectAll() : m_search->setText(text);
}

void RowsFilterBar::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if (key == Qt::Key_Escape)
        m_search->clear();
    else if (key == Qt::Key_Return || key == Qt::Key_Enter || (key == Qt::Key_Down && m_search->hasFocus()))
        emit tableWanted();
    else
        QWidget::keyPressEvent(event);
}

}
