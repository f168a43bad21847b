#pragma once

#include "ui/config/config_form.h"

#include <QTabWidget>

class QPlainTextEdit;

namespace trainyard::ui {

// The form and the YAML text of one document, kept in step.
class ConfigEditor : public QTabWidget {
    Q_OBJECT

public:
    explicit ConfigEditor(ConfigDocument& document);

    // False, showing why, if there is no valid configuration.
    bool commit();
    void showProblem(const Problem& problem);

private:
    void refresh();

    ConfigDocument& m_document;
    ConfigForm* m_form;
    QPlainTextEdit* m_text;
    QLabel* m_textError;
};

}
