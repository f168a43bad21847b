#pragma once

#include <QLabel>
#include <QMessageBox>

namespace trainyard::ui {

enum class Tone { Normal, Muted, Heading, Title, Error };

// Shows its text as it is, never as HTML.
QLabel* makeLabel(const QString& text = {}, Tone tone = Tone::Normal);
// Gives way when there is little room, instead of widening the window.
QLabel* shrinkable(QLabel* label);
bool isDark(const QPalette& palette);

// Asks in a modal box whose buttons are the given verbs, with `refusal` as the default. Returns the index of the
// verb that was chosen, or -1.
int ask(QWidget* parent, const QString& question, const QString& detail, const QStringList& verbs,
        const QString& refusal);

}
