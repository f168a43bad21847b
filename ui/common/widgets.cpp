#include "ui/common/widgets.h"

#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QApplication>
#include <QMenu>
#include <QMessageBox>
#include <QPushButton>
#include <QSettings>
#include <QSplitter>
#include <QToolButton>

namespace trainyard::ui {
namespace {

class RememberedSplitter final : public QSplitter {
public:
    RememberedSplitter() {
        connect(this, &QSplitter::splitterMoved, this, [this] { m_moved = true; });
    }
    ~RememberedSplitter() override {
        if (m_moved && !sizes().contains(0)) QSettings().setValue(objectName(), saveState());
    }

private:
    bool m_moved = false;
};

class Button final : public QToolButton {
public:
    QSize sizeHint() const override {
        const int unit = fontMetrics().height();
        return QToolButton::sizeHint().expandedTo(
            {toolButtonStyle() == Qt::ToolButtonIconOnly ? 0 : unit * 4, unit * 7 / 4});
    }
};

}

QLabel* makeLabel(const QString& text, Tone tone) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    if (tone == Tone::Muted) label->setForegroundRole(QPalette::PlaceholderText);
    if (tone == Tone::Error) label->setForegroundRole(QPalette::BrightText);
    if (tone == Tone::Heading || tone == Tone::PageTitle || tone == Tone::Title) {
        auto font = label->font();
        font.setBold(true);
        if (tone != Tone::Heading) font.setPointSizeF(font.pointSizeF() * (tone == Tone::Title ? 2.2 : 1.3));
        label->setFont(font);
    }
    return label;
}

QLabel* shrinkable(QLabel* label) {
    label->setMinimumWidth(1);
    return label;
}

QLabel* wrapping(QLabel* label) {
    label->setWordWrap(true);
    return shrinkable(label);
}

QAction* makeAction(QWidget* owner, const ActionSpec& spec, std::function<void()> act) {
    auto* action = new QAction(spec.text, owner);
    action->setObjectName(spec.name);
    action->setShortcut(spec.key);
    if (!spec.icon.isEmpty()) action->setIcon(themedIcon(spec.icon));
    const auto key = spec.key.isEmpty() ? QString() : " (" + spec.key.toString(QKeySequence::NativeText) + ")";
    action->setToolTip(plainToolTip((spec.tip.isEmpty() ? action->iconText() : spec.tip) + key));
    QObject::connect(action, &QAction::triggered, owner, std::move(act));
    owner->addAction(action);
    return action;
}

QToolButton* buttonFor(QAction* action) {
    auto* button = new Button;
    button->setDefaultAction(action);
    button->setObjectName(action->objectName() + "Button");
    button->setToolButtonStyle(action->icon().isNull() ? Qt::ToolButtonTextOnly : Qt::ToolButtonTextBesideIcon);
    // By default a button drops the ellipsis, which tells the user that a dialog follows.
    const auto takeText = [action] { action->setIconText(action->text().remove('&')); };
    QObject::connect(action, &QAction::changed, button, takeText);
    takeText();
    return button;
}

QToolButton* menuButton(const QString& text, const QList<QAction*>& actions) {
    auto* button = new Button;
    button->setText(text + "  ");  // room for the arrow
    button->setPopupMode(QToolButton::InstantPopup);
    button->setMenu(new QMenu(button));
    button->menu()->addActions(actions);
    return button;
}

QHBoxLayout* rowOf(const QList<QWidget*>& widgets, QWidget* growing) {
    auto* row = new QHBoxLayout;
    for (auto* widget : widgets) row->addWidget(widget, widget == growing ? 1 : 0);
    if (!growing) row->addStretch(1);
    return row;
}

QWidget* stacked(QLayout* top, QWidget* body) {
    auto* widget = new QWidget;
    auto* layout = new QVBoxLayout(widget);
    layout->setContentsMargins({});
    layout->addLayout(top);
    layout->addWidget(body, 1);
    return widget;
}

QWidget* titled(const QString& title, QWidget* body) { return stacked(rowOf({makeLabel(title, Tone::Heading)}), body); }

QSplitter* makeSplitter(const char* name, Qt::Orientation orientation, QWidget* first, QWidget* second, int share) {
    constexpr int large = 100;  // so that the sizes act as proportions
    auto* splitter = new RememberedSplitter;
    splitter->setObjectName(name);
    splitter->setOrientation(orientation);
    splitter->setChildrenCollapsible(false);
    splitter->setHandleWidth(splitter->fontMetrics().height() * 2 / 3);
    splitter->addWidget(first);
    splitter->addWidget(second);
    splitter->setSizes({large * share, large * (100 - share)});
    splitter->restoreState(QSettings().value(name).toByteArray());
    return splitter;
}

int ask(QWidget* parent, const QString& question, const QString& detail, const QStringList& verbs,
        const QString& refusal) {
    QMessageBox box(QMessageBox::Question, QApplication::applicationDisplayName(), question + "\n\n" + detail, {},
                    parent);
    box.setTextFormat(Qt::PlainText);
    QList<QAbstractButton*> buttons;
    for (const auto& verb : verbs) buttons.append(box.addButton('&' + verb, QMessageBox::AcceptRole));
    box.setDefaultButton(box.addButton(refusal, QMessageBox::RejectRole));
    box.exec();
    return static_cast<int>(buttons.indexOf(box.clickedButton()));
}

}
