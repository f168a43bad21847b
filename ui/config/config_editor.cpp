#include "ui/config/config_editor.h"

#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QCheckBox>
#include <QFontDatabase>
#include <QPlainTextEdit>
#include <QVBoxLayout>

namespace trainyard::ui {
namespace {

constexpr int formTab = 0;
constexpr int textTab = 1;

}

ConfigEditor::ConfigEditor(ConfigDocument& document)
    : m_document(document), m_form(new ConfigForm(document)), m_text(new QPlainTextEdit),
      m_textError(shrinkable(makeLabel({}, Tone::Error))) {
    m_text->setObjectName("yaml");
    m_text->setAccessibleName(tr("Configuration as YAML"));
    m_text->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    m_text->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_text->setTabChangesFocus(true);
    m_textError->setObjectName("yamlError");
    m_textError->setWordWrap(true);
    auto* textPage = new QWidget;
    auto* textLayout = new QVBoxLayout(textPage);
    textLayout->addWidget(m_text);
    textLayout->addWidget(m_textError);

    auto* showAll = new QCheckBox(tr("&All settings"));
    showAll->setObjectName("showAll");
    connect(showAll, &QCheckBox::toggled, m_form, &ConfigForm::setShowsAll);
    setCornerWidget(showAll);
    addTab(m_form, tr("Settings"));
    addTab(textPage, tr("YAML"));

    connect(m_text, &QPlainTextEdit::textChanged, this,
            [this] { m_document.setText(m_text->toPlainText().toStdString()); });
    connect(&document, &ConfigDocument::changed, this, &ConfigEditor::refresh);
}

void ConfigEditor::refresh() {
    const auto text = toQt(m_document.source().text);
    if (m_text->toPlainText() != text) {
        const QSignalBlocker blocker(m_text);
        m_text->setPlainText(text);
    }
    const auto& problem = m_document.problem();
    if (problem) {
        m_textError->setText(tr("Line %1: %2")
                                 .arg(problem->line)
                                 .arg(toQt(Problem{.cause = problem->cause, .remedy = problem->remedy})));
        setCurrentIndex(textTab);
    }
    m_textError->setVisible(problem.has_value());
    setTabEnabled(formTab, !problem);
}

bool ConfigEditor::commit() {
    if (m_document.problem()) {
        m_text->setFocus();
        return false;
    }
    if (m_form->commit()) return true;
    setCurrentIndex(formTab);
    return false;
}

void ConfigEditor::showProblem(const Problem& problem) {
    if (m_form->showProblem(problem)) setCurrentIndex(formTab);
}

}
