#pragma once

#include "core/tasks/file_view.h"

#include <QWidget>

class QComboBox;
class QSpinBox;

namespace trainyard::ui {

// The import view's choices of format, and of the task. It has only those that apply to the file.
class ImportFormatBar : public QWidget {
    Q_OBJECT

public:
    ImportFormatBar();

    void present(const FileView& view, FileUse use);
    // Those that are showing.
    Strings keys() const;
    void focusOn(const std::string& key);

signals:
    // `yaml` is empty for Automatic.
    void chosen(const std::string& key, const std::string& yaml);

private:
    struct Option {
        QString title;
        std::string yaml;
    };

    void addControl(const std::string& key, QWidget* control);
    void addList(const std::string& key);
    void pick(const std::string& key, int index);
    // Adds `current` if it is none of the options. With `takesOthers`, a last entry asks for any value.
    void offer(const std::string& key, const std::vector<Option>& options, const std::string& current,
               bool takesOthers = false);
    void presentEncoding(const FileView& view);
    void presentDialect(const FileView& view);
    void presentTask(const FileView& view);

    std::map<std::string, QWidget*> m_controls;
    std::map<std::string, int> m_picked;  // the index to go back to if Other is cancelled
    QSpinBox* m_skippedLines;
};

}
