#pragma once

#include "ui/common/path_question.h"

#include <QDialog>

class QComboBox;
class QLabel;
class QLineEdit;
class QListWidget;
class QListWidgetItem;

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
    std::filesystem::path pathOf(const QListWidgetItem& item) const;
    std::filesystem::path namedPath() const;
    QString faultOf(const std::filesystem::path& path) const;

    PathQuestion m_question;
    std::filesystem::path m_folder;
    std::filesystem::path m_chosen;
    QLabel* m_place;
    QListWidget* m_entries;
    QLineEdit* m_name;
    QComboBox* m_filter;
    QLabel* m_fault;
};

struct ListedEntry {
    bool isFile = false;
    QString name;
};

// What a dialog shows of a folder under this filter, with the folders first.
std::vector<ListedEntry> listedEntries(const std::filesystem::path& folder, PathQuestion::Kind kind,
                                       const QString& filter);
// Adds the filter's first extension to a file that has none.
std::filesystem::path withExtensionOf(const QString& filter, std::filesystem::path file);
// Asks the user if the file is there, unless the question says not to.
bool mayWrite(QWidget* parent, const PathQuestion& question, const std::filesystem::path& file);

}
