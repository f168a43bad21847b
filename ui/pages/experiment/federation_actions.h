#pragma once

#include <QObject>

class QAction;
class QWidget;

namespace trainyard::ui {

class ConfigDocument;
class ConfigEditor;
class Navigator;
class Notifier;
class WorkspaceEditor;
class WorkspaceWatcher;

// Turns the experiment into a federation's coordinator or into one of its sites, by editing its settings.
class FederationActions : public QObject {
    Q_OBJECT

public:
    struct Services {
        WorkspaceWatcher& workspace;
        WorkspaceEditor& editor;
        Navigator& navigator;
        Notifier& notifier;
    };

    FederationActions(QWidget& page, const Services& services, ConfigDocument& document, ConfigEditor& editor);

    const QList<QAction*>& all() const { return m_actions; }

private:
    void change(const std::vector<std::pair<std::string, std::string>>& settings);
    void makeCredentials();

    QWidget& m_page;
    Services m_services;
    ConfigDocument& m_document;
    ConfigEditor& m_editor;
    QList<QAction*> m_actions;
};

}
