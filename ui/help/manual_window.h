#pragma once

#include "ui/help/manual.h"

#include <QWidget>

class QLabel;
class QLineEdit;
class QTreeWidget;
class QTreeWidgetItem;

namespace trainyard::ui {

class ManualView;

// The manual in a window of its own, with its contents or what a search found beside the page.
class ManualWindow : public QWidget {
    Q_OBJECT

public:
    // Raises the one that `parent` has, or makes it. `place` is a page with any #anchor, or empty to stay where it is.
    static void showFor(QWidget& parent, const QString& place);

private:
    struct Visit {
        QString place;
        int position = 0;
    };

    explicit ManualWindow(QWidget& parent);

    void go(const QString& place);
    void step(QList<Visit>& from, QList<Visit>& to);
    void showPlace(const QString& place);
    void listContents();
    void listFound();
    void showItem(const QTreeWidgetItem* item);

    Manual m_manual;
    QString m_place;
    QList<Visit> m_past;
    QList<Visit> m_future;
    QLineEdit* m_search;
    QTreeWidget* m_list;
    QLabel* m_nothingFound;
    ManualView* m_view;
    QAction* m_back;
    QAction* m_forward;
};

}
