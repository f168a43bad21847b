#pragma once

#include "ui/common/background.h"
#include "ui/workbench.h"

#include <QMainWindow>

class QStackedWidget;

namespace trainyard::ui {

class StartPage;

// The menus and the two pages. It opens and saves things, and sees that neither edits nor a run are lost.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();

    // A configuration, a data file, a run, a checkpoint, or a folder of runs or of checkpoints.
    void open(const std::filesystem::path& path);
    void openExample();
    // Closes with no questions, once any run has saved.
    void shutDown();

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void makeMenus();
    void chooseDataFile();
    void chooseConfig();
    void chooseRun();
    void openChosen(const QString& path);
    void showSubject(const Workbench::Subject& subject);
    void showStartPage();
    // False if the user would rather stay with the edits.
    bool leaveDocument();
    bool save(bool underNewName);
    void refresh();

    Banner* m_banner;
    QStackedWidget* m_pages;
    StartPage* m_start;
    Workbench* m_workbench;
    QList<QAction*> m_openActions;
    QList<QAction*> m_saveActions;
    bool m_closing = false;
    Background m_background;
};

}
