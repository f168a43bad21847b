#pragma once

#include "core/store/workspace.h"

#include <QDialog>

class QLineEdit;
class QPlainTextEdit;

namespace trainyard::ui {

class NotesDialog : public QDialog {
    Q_OBJECT

public:
    NotesDialog(QWidget* parent, const RunSummary& run);

    RunNotes notes() const;

private:
    std::string m_sweep;
    QLineEdit* m_name;
    QLineEdit* m_tags;
    QPlainTextEdit* m_notes;
};

}
