#pragma once

#include "ui/common/data_table.h"
#include "ui/services/background.h"

namespace trainyard::ui {

// The opening choices. It signals what was picked, and the window acts on that.
class StartPage : public QWidget {
    Q_OBJECT

public:
    StartPage();

signals:
    void exampleChosen(const std::string& name);
    void manualWanted();
    void dataFileWanted();
    void configWanted();
    void folderWanted();
    void pathChosen(const std::filesystem::path& path);

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct Entry {
        std::filesystem::path path;
        QString name;
        QString kind;
        QString best;
    };

    static Entry entryFor(const std::filesystem::path& path);

    TableOf<Entry>* m_recent;
    Background m_background;
};

}
