#pragma once

#include "core/tasks/file_view.h"

#include <QWidget>

class QLabel;

namespace trainyard::ui {

class Background;
class Banner;
class ImportFormatBar;
class ImportTable;

// A data file as it is read, under the choices that decide how: its format, and each column's role. It starts from the
// choices that were last remembered for the file, and reads in the background.
class ImportView : public QWidget {
    Q_OBJECT

public:
    explicit ImportView(QWidget* parent = nullptr);
    ~ImportView() override;

    // A request to train whose settings name a training file starts from their choices instead.
    void open(const FileRequest& request);
    // Nothing while the file is being read, or if it cannot be used as it is chosen. The view then says why.
    std::optional<ImportedFile> imported() const;
    // Whether the file is wanted for training and has no labels, as far as it has been read.
    bool lacksLabels() const { return m_view->lacksLabels; }
    // Keeps the choices for the next time that this file is opened. Call it when the user goes on with them.
    void remember();

signals:
    // imported() may give something else now.
    void changed();

private:
    // The roles as they were before a run of changes to one column.
    struct RoleEdit {
        std::size_t column = 0;
        ColumnRoles before;
    };

    void read();
    void readWhole();
    void present(FileView view, bool isFinal);
    void presentMessages();
    void presentRoles();
    void presentSummary();
    void chooseFormat(const std::string& key, const std::string& yaml);
    void chooseRole(std::size_t column, const std::string& role);
    void focusOn(const std::string& key);

    FileRequest m_request;
    ReadingChoices m_choices;
    std::shared_ptr<const FileView> m_view;
    ColumnRoles m_roles;  // the view's, with any that were picked since
    std::optional<RoleEdit> m_edit;
    bool m_isFinal = false;
    bool m_takesFocus = false;
    ImportFormatBar* m_formats;
    Banner* m_banner;
    ImportTable* m_table;
    QLabel* m_summary;
    QLabel* m_encodingCheck;
    // Two, so that a choice shows at once while the whole file is still being read with the one before.
    Background* m_starts;
    Background* m_wholes;
};

}
