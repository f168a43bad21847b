#pragma once

#include "core/base/strings.h"
#include "ui/services/background.h"

class QAction;

namespace trainyard::ui {

class DataSession;
class Exporter;
class Notifier;
class RowsModel;
class RowsTable;

// What can be done with the rows of the table: correcting, copying and exporting them.
class RowActions : public QObject {
    Q_OBJECT

public:
    struct Services {
        DataSession& session;
        Exporter& exporter;
        Notifier& notifier;
    };

    // The actions on the selection make the table's menu, and their keys work while it has the focus.
    RowActions(const Services& services, RowsTable& table, const RowsModel& model);

    // Enables those that apply.
    void refresh();
    QList<QAction*> correcting() const { return {m_relabel, m_drop, m_revert}; }
    QAction* copying() const { return m_copy; }
    QAction* exporting() const { return m_export; }

private:
    void relabel();
    void drop();
    void revert();
    void copy(bool textsOnly);
    void exportShown();

    Services m_services;
    RowsTable& m_table;
    const RowsModel& m_model;
    QAction* m_relabel = nullptr;
    QAction* m_drop = nullptr;
    QAction* m_revert = nullptr;
    QAction* m_copy = nullptr;
    QAction* m_copyTexts = nullptr;
    QAction* m_export = nullptr;
    Background m_background;
};

}
