#pragma once

#include "ui/common/path_question.h"

#include <QDialog>

class QComboBox;
class QLabel;
class QLineEdit;
class QListWidget;

namespace trainyard::ui {

// A plain file dialog for the paths that Qt's own can neither list nor open: those that are not UTF-8.
class PathBrowser : public QDialog {
    Q_OBJECT

public:
    PathBrowser(QWidget* parent, PathQuestion question);

    const std::filesystem::path& chosen() const { return m_chosen; }
    void accept() override;

private:
    void enter(const std::filesystem::path& folder);
    void listFolder();
    void openCurrentItem();
    std::filesystem::path namedPath() const;
    QString faultOf(const std::filesystem::path& path) const;
    bool mayWrite(const std::filesystem::path& file);

    PathQuestion m_question;
    std::filesystem::path m_folder;
    std::filesystem::path m_chosen;
    QLabel* m_place;
    QListWidget* m_entries;
    QLineEdit* m_name;
    QComboBox* m_filter;
    QLabel* m_fault;
};

// As much of a folder as can be read.
std::vector<std::filesystem::directory_entry> entriesOf(const std::filesystem::path& folder);

}
