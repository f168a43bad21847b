#pragma once

#include <QStringList>

#include <filesystem>

class QWidget;

namespace trainyard::ui {

struct PathQuestion {
    enum class Kind { File, Folder, NewFile };

    Kind kind = Kind::File;
    QString title;
    std::filesystem::path folder;  // to start in; if empty, where the user last was
    QStringList filters;           // such as "YAML (*.yaml *.yml)"
    std::filesystem::path name;    // to suggest for a new file; it may lie in another folder
    bool confirmsReplacing = true;
};

// Asks in a file dialog. Empty if the user cancels. A new file's name with no extension gets the chosen filter's first.
std::filesystem::path askForPath(QWidget* parent, PathQuestion question);
inline std::filesystem::path askForFolder(QWidget* parent, const QString& title, std::filesystem::path start = {}) {
    return askForPath(parent, {.kind = PathQuestion::Kind::Folder, .title = title, .folder = std::move(start)});
}

}
