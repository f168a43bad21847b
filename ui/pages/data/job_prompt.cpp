#include "ui/pages/data/job_prompt.h"

#include "ui/common/message_words.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QKeyEvent>
#include <QProgressBar>
#include <QToolButton>

namespace trainyard::ui {

JobPrompt::JobPrompt(const QString& name) : m_text(wrapping(makeLabel())), m_bar(new QProgressBar) {
    const int unit = fontMetrics().height();
    setObjectName(name + "Prompt");
    setFocusPolicy(Qt::ClickFocus);
    m_text->setObjectName(name + "PromptText");
    m_text->setAlignment(Qt::AlignCenter);
    m_text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_bar->setFixedWidth(unit * 20);
    m_bar->setTextVisible(false);
    m_bar->hide();
    auto* text = new QHBoxLayout;
    text->addStretch(1);
    text->addWidget(m_text, 2);
    text->addStretch(1);
    auto* layout = new QVBoxLayout(this);
    layout->setSpacing(unit * 2 / 3);
    layout->addStretch(2);
    layout->addLayout(text);
    layout->addWidget(m_bar, 0, Qt::AlignCenter);
    layout->addStretch(3);
}

void JobPrompt::showOffer(const QString& text, QAction* action) {
    m_text->setForegroundRole(QPalette::PlaceholderText);
    m_bar->hide();
    present(text, action);
}

void JobPrompt::showProblem(const Problem& problem, QAction* retry) {
    m_text->setForegroundRole(QPalette::BrightText);
    m_bar->hide();
    present(toQt(inFormWords(problem)), retry);
}

void JobPrompt::showProgress(const Progress& progress, QAction* stop) {
    constexpr int steps = 1000;
    m_text->setForegroundRole(QPalette::WindowText);
    m_bar->setRange(0, progress.total > 0 ? steps : 0);
    if (progress.total > 0) m_bar->setValue(static_cast<int>(steps * progress.done / progress.total));
    m_bar->show();
    present(toQt(progress), stop);
}

// A tool button takes only Space. Return never stops a job, since it may be left over from the view before.
void JobPrompt::keyPressEvent(QKeyEvent* event) {
    auto* button = qobject_cast<QToolButton*>(focusProxy());
    if ((event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) && button && m_bar->isHidden())
        button->click();
    else
        QWidget::keyPressEvent(event);
}

void JobPrompt::present(const QString& text, QAction* action) {
    m_text->setText(text);
    if (action && std::ranges::count(m_buttons, action, &QToolButton::defaultAction) == 0) {
        m_buttons << buttonFor(action);
        auto* column = static_cast<QVBoxLayout*>(layout());
        column->insertWidget(column->count() - 1, m_buttons.back(), 0, Qt::AlignCenter);
    }
    // The focus stays here, so that it can be handed on to the view that follows.
    const bool hadFocus = hasFocus() || isAncestorOf(window()->focusWidget());
    setFocusProxy(nullptr);
    for (auto* button : m_buttons) {
        if (button->defaultAction() != action) continue;
        button->show();
        setFocusProxy(button);
    }
    if (hadFocus) setFocus();
    for (auto* button : m_buttons) button->setVisible(button->defaultAction() == action);
}

}
