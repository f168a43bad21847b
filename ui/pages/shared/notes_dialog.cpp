#include "ui/pages/shared/notes_dialog.h"

#include "ui/common/text.h"

#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPlainTextEdit>

namespace trainyard::ui {

NotesDialog::NotesDialog(QWidget* parent, const RunSummary& run)
    : QDialog(parent), m_sweep(run.notes.sweep), m_name(new QLineEdit(toQt(run.title()))),
      m_tags(new QLineEdit(toQt(join(run.notes.tags, ", ")))), m_notes(new QPlainTextEdit(toQt(run.notes.notes))) {
    setWindowTitle(tr("Name, Tags and Notes"));
    m_name->setObjectName("runName");
    m_name->setPlaceholderText(toQt(run.info.name));
    m_tags->setObjectName("runTags");
    m_tags->setPlaceholderText(tr("Separated by commas"));
    m_notes->setTabChangesFocus(true);
    m_notes->setMinimumWidth(fontMetrics().height() * 24);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Save | QDialogButtonBox::Cancel);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    auto* layout = new QFormLayout(this);
    layout->addRow(tr("&Name"), m_name);
    layout->addRow(tr("&Tags"), m_tags);
    layout->addRow(tr("N&otes"), m_notes);
    layout->addRow(buttons);
}

RunNotes NotesDialog::notes() const {
    return {m_name->text().trimmed().toStdString(), m_notes->toPlainText().toStdString(),
            parseTags(m_tags->text().toStdString()), m_sweep};
}

}
