#pragma once

#include <QAction>
#include <QBoxLayout>
#include <QLabel>

#include <functional>

class QSplitter;
class QToolButton;

namespace trainyard::ui {

enum class Tone { Normal, Muted, Heading, PageTitle, Title, Error };

// Shows its text as it is, never as HTML.
QLabel* makeLabel(const QString& text = {}, Tone tone = Tone::Normal);
// Lets the label shrink when there is little room, instead of widening the window.
QLabel* shrinkable(QLabel* label);
QLabel* wrapping(QLabel* label);

struct ActionSpec {
    const char* name = "";
    QString text;
    QString tip;
    QKeySequence key;
    QString icon;
};

// Its key works while `owner` is showing, or anywhere once it is in the menu bar.
QAction* makeAction(QWidget* owner, const ActionSpec& spec, std::function<void()> act);
// Named after the action, with Button added.
QToolButton* buttonFor(QAction* action);
QToolButton* menuButton(const QString& text, const QList<QAction*>& actions);

// Widgets side by side or one above the other. Only `growing` takes up spare room.
QHBoxLayout* rowOf(const QList<QWidget*>& widgets, QWidget* growing = nullptr);
QWidget* stacked(QLayout* top, QWidget* body);
QWidget* titled(const QString& title, QWidget* body);
// Starts with the given share for `first`, in percent, and remembers where the user leaves it.
QSplitter* makeSplitter(const char* name, Qt::Orientation orientation, QWidget* first, QWidget* second, int share);

// Asks in a modal box whose buttons are the given verbs, with `refusal` as the default. Returns the index of the
// verb that was chosen, or -1.
int ask(QWidget* parent, const QString& question, const QString& detail, const QStringList& verbs,
        const QString& refusal);

}
