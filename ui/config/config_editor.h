#pragma once

#include "ui/config/config_form.h"

#include <QTabWidget>

class QPlainTextEdit;

namespace trainyard::ui {

class YamlHighlighter;

// The form and the YAML text of one document, kept in step.
class ConfigEditor : public QTabWidget {
    Q_OBJECT

public:
    explicit ConfigEditor(ConfigDocument& document);

    // False, showing why, if there is no valid configuration.
    bool commit();
    ConfigForm& form() { return *m_form; }

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void takeFocus();
    void refresh();
    void showText(const QString& text);

    ConfigDocument& m_document;
    ConfigForm* m_form;
    QPlainTextEdit* m_text;
    YamlHighlighter* m_highlighter;
    QLabel* m_textError;
    QString m_shownText;
};

}
