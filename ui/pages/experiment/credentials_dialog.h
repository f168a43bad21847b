#pragma once

#include "core/base/strings.h"

#include <QDialog>

class QLineEdit;

namespace trainyard::ui {

// Asks whom a federation's certificate and tokens are for.
class CredentialsDialog : public QDialog {
    Q_OBJECT

public:
    CredentialsDialog(QWidget* parent, const QString& folder);

    Strings hosts() const;
    Strings sites() const;
    QString folder() const;

private:
    QLineEdit* m_hosts;
    QLineEdit* m_sites;
    QLineEdit* m_folder;
};

}
