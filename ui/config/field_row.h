#pragma once

#include "ui/config/config_document.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;

namespace trainyard::ui {

// The editor of one field, with any error under it. Numbers are typed as text, so none is ever rounded.
class FieldRow : public QWidget {
    Q_OBJECT

public:
    FieldRow(const Field& field, ConfigDocument& document);

    const Field& field() const { return m_field; }
    // Takes in what has been typed. False if it is not valid, in which case it stays for the user to mend.
    bool commit();
    void showProblem(const Problem& problem);

private:
    QWidget* makeEditor();
    QWidget* makeLineEdit(bool browses);
    void browse();
    void refresh();
    QString typed() const;

    const Field& m_field;
    ConfigDocument& m_document;
    QLineEdit* m_line = nullptr;
    QComboBox* m_choice = nullptr;
    QCheckBox* m_check = nullptr;
    QLabel* m_error;
    QString m_shown;
    bool m_refused = false;
};

}
