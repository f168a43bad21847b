#include "ui/pages/experiment/credentials_dialog.h"

#include "core/base/processes.h"
#include "core/store/run_notes.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>

namespace trainyard::ui {

CredentialsDialog::CredentialsDialog(QWidget* parent, const QString& folder)
    : QDialog(parent), m_hosts(new QLineEdit(toQt(hostName()))), m_sites(new QLineEdit),
      m_folder(new QLineEdit(folder)) {
    setWindowTitle(tr("Make Credentials"));
    m_hosts->setObjectName("credentialHosts");
    m_sites->setObjectName("credentialSites");
    m_sites->setPlaceholderText(tr("north, south, east"));
    m_folder->setMinimumWidth(fontMetrics().height() * 22);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    auto* make = buttons->addButton(tr("Make"), QDialogButtonBox::AcceptRole);
    make->setEnabled(false);
    auto* layout = new QFormLayout(this);
    layout->addRow(wrapping(makeLabel(tr("Sites on other machines need a certificate and a token. Each gets a folder "
                                         "with its name: hand it that one, and no other."),
                                      Tone::Muted)));
    layout->addRow(tr("This machine's &names"), m_hosts);
    layout->addRow(tr("&Sites"), m_sites);
    layout->addRow(tr("&Folder"), m_folder);
    layout->addRow(buttons);
    m_sites->setFocus();
    connect(m_sites, &QLineEdit::textChanged, this, [this, make] { make->setEnabled(!sites().empty()); });
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
}

Strings CredentialsDialog::hosts() const { return parseTags(m_hosts->text().toStdString()); }

Strings CredentialsDialog::sites() const { return parseTags(m_sites->text().toStdString()); }

QString CredentialsDialog::folder() const { return m_folder->text(); }

}
