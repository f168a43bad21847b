#pragma once

#include "core/tasks/file_use.h"

#include <QWidget>

namespace trainyard::ui {

// A data file as it is read, under the choices that decide how: its format, and each column's role. It starts from the
// choices that were last remembered for the file, and reads in the background.
class ImportView : public QWidget {
    Q_OBJECT

public:
    explicit ImportView(QWidget* parent = nullptr);

    void open(const FileRequest& request);
    // Nothing while the file is being read, or if it cannot be used as it is chosen. The view then says why.
    std::optional<ImportedFile> imported() const;
    // Keeps the choices for the next time that this file is opened. Call it when the user goes on with them.
    void remember();

signals:
    // imported() may give something else now.
    void changed();
};

}
