#include "ui/pages/model/try_panel.h"

#include "ui/common/path_question.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/pages/model/answer_panel.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLineEdit>

namespace trainyard::ui {

TryPanel::TryPanel()
    : m_textLayout(new QVBoxLayout), m_firstName(shrinkable(makeLabel({}, Tone::Muted))), m_other(new QComboBox),
      m_first(new AnswerPanel("answer")), m_second(new AnswerPanel("otherAnswer")) {
    m_textLayout->setSpacing(fontMetrics().height() / 3);
    showTexts(1);
    m_other->setObjectName("otherModel");
    m_other->setAccessibleName(tr("Model to compare with"));
    for (auto* widget : std::initializer_list<QWidget*>{m_firstName, m_other})
        widget->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    setFocusProxy(m_texts.front());

    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(0, fontMetrics().height() / 2, 0, 0);
    grid->setHorizontalSpacing(fontMetrics().height());
    grid->addLayout(m_textLayout, 1, 0, 1, 2);
    grid->setRowStretch(3, 1);
    for (const int column : {0, 1}) grid->setColumnStretch(column, 1);
    grid->addWidget(m_firstName, 2, 0);
    grid->addWidget(m_other, 2, 1);
    grid->addWidget(m_first, 3, 0);
    grid->addWidget(m_second, 3, 1);
    connect(m_first, &AnswerPanel::loaded, this, &TryPanel::showTexts);
    connect(m_other, &QComboBox::activated, this, &TryPanel::chooseOther);
}

void TryPanel::showTexts(int count) {
    while (m_texts.size() < count) {
        auto* edit = new QLineEdit(this);
        const auto number = m_texts.size() + 1;
        edit->setObjectName(number == 1 ? "tryText" : QString("tryText%1").arg(number));
        edit->setPlaceholderText(number == 1 ? tr("Type a text") : tr("Type text %1").arg(number));
        edit->setAccessibleName(edit->placeholderText());
        edit->setTextMargins(4, 4, 4, 4);
        connect(edit, &QLineEdit::textChanged, this, &TryPanel::answer);
        if (number > 1) setTabOrder(m_texts.back(), edit);
        m_textLayout->addWidget(edit);
        m_texts << edit;
    }
    for (int i = 0; i < m_texts.size(); ++i) m_texts[i]->setVisible(i < count);
    m_shownTexts = count;
    answer();
}

void TryPanel::setModels(const Choice& loaded, const QList<Choice>& others) {
    m_loaded = loaded.folder;
    m_firstName->setText(loaded.name);
    m_other->clear();
    m_other->addItem(tr("Compare with…"));
    for (const auto& other : others) m_other->addItem(other.name, toQt(other.folder));
    m_other->addItem(tr("Another folder…"));
    m_first->setModel({}, tr("No model is loaded."));
    if (isVisible()) m_first->setModel(m_loaded, tr("No model is loaded."));
    chooseOther();
}

void TryPanel::setThreshold(std::optional<double> threshold) {
    m_threshold = threshold;
    answer();
}

void TryPanel::chooseOther() {
    if (m_other->currentIndex() == m_other->count() - 1) {
        const auto folder = toQt(askForFolder(this, tr("Choose a Checkpoint or a Run")));
        if (!folder.isEmpty()) m_other->insertItem(1, folder, folder);
        m_other->setCurrentIndex(folder.isEmpty() ? 0 : 1);
    }
    m_second->setModel(toPath(m_other->currentData().toString()),
                       tr("Choose a second checkpoint above, to see both answers."));
}

void TryPanel::answer() {
    Strings texts;
    for (const auto* edit : m_texts.first(m_shownTexts)) texts.push_back(edit->text().toStdString());
    m_first->answer(texts, m_threshold);
    m_second->answer(texts, std::nullopt);
}

// The weights take memory, so they are not loaded a second time until someone wants to type.
void TryPanel::showEvent(QShowEvent* /*event*/) { m_first->setModel(m_loaded, tr("No model is loaded.")); }

}
