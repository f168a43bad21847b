#pragma once

#include "core/base/watcher.h"

#include <QWidget>

class QLabel;
class QProgressBar;
class QToolButton;

namespace trainyard::ui {

// Stands in for a view that needs slow work first. It says why, offers the work, and shows its progress with Stop.
class JobPrompt : public QWidget {
    Q_OBJECT

public:
    // `name` starts the object names of its widgets.
    explicit JobPrompt(const QString& name);

    // `action` may be null.
    void showOffer(const QString& text, QAction* action);
    void showProblem(const Problem& problem, QAction* retry);
    void showProgress(const Progress& progress, QAction* stop);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void present(const QString& text, QAction* action);

    QLabel* m_text;
    QProgressBar* m_bar;
    QList<QToolButton*> m_buttons;  // one for each action so far
};

}
