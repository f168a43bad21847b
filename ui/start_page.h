#pragma once

#include "ui/common/background.h"

#include <QWidget>

class QLabel;
class QTreeWidget;

namespace trainyard::ui {

// The opening choices. It decides nothing, and tells its owner what was picked.
class StartPage : public QWidget {
    Q_OBJECT

public:
    StartPage();

    void showRecent();
    void showRunsIn(const std::filesystem::path& folder);

signals:
    void exampleChosen();
    void dataFileWanted();
    void configWanted();
    void runWanted();
    void pathChosen(const std::filesystem::path& path);

private:
    struct Entry {
        std::filesystem::path path;
        QStringList cells;
    };

    void list(const QString& heading, const std::function<std::vector<Entry>()>& find);

    QLabel* m_heading;
    QTreeWidget* m_list;
    QLabel* m_empty;
    Background m_background;
};

}
