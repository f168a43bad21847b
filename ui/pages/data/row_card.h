#pragma once

#include "core/base/strings.h"

#include <QWidget>

class QLabel;
class QPlainTextEdit;

namespace trainyard::ui {

// The whole of the row that is being decided on, in larger type, below a line of facts about it.
class RowCard : public QWidget {
    Q_OBJECT

public:
    // `name` starts the object names of its widgets.
    explicit RowCard(const QString& name);

    void present(const Strings& texts, const QStringList& facts);
    void showNothing(const QString& reason);
    // A click on the text leaves the keys with this widget.
    void leaveFocusWith(QWidget* widget);

private:
    QLabel* m_facts;
    QPlainTextEdit* m_text;
};

// A row's texts, or its labels, on one line.
QString joinedTexts(const Strings& texts);
QString joinedLabels(const Strings& labels);

}
