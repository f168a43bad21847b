#include "ui/config/config_editor.h"

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/config/yaml_highlighter.h"

#include <QCheckBox>
#include <QFontDatabase>
#include <QKeyEvent>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QTabBar>

namespace trainyard::ui {
namespace {

constexpr int formTab = 0;
constexpr int textTab = 1;

QWidget* pageOf(QWidget* body, QLabel* foot, int margin) {
    auto* page = new QWidget;
    page->setAutoFillBackground(true);
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(body, 1);
    layout->addWidget(foot);
    foot->setMargin(margin);
    return page;
}

}

ConfigEditor::ConfigEditor(ConfigDocument& document)
    : m_document(document), m_form(new ConfigForm(document)), m_text(new QPlainTextEdit),
      m_highlighter(new YamlHighlighter(m_text->document())), m_textError(wrapping(makeLabel({}, Tone::Error))) {
    const int unit = fontMetrics().height();
    m_text->setObjectName("yaml");
    m_text->setAccessibleName(tr("Configuration as YAML"));
    m_text->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    m_text->setFrameShape(QFrame::NoFrame);
    m_text->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_text->setTabChangesFocus(true);
    m_text->setUndoRedoEnabled(false);
    m_text->installEventFilter(this);
    for (auto* line : m_form->findChildren<QLineEdit*>()) line->installEventFilter(this);
    m_textError->setObjectName("yamlError");
    auto* help = wrapping(makeLabel(tr("Pick a setting to see what it does."), Tone::Muted));
    help->setAlignment(Qt::AlignTop);
    help->setMinimumHeight(unit * 5);
    connect(m_form, &ConfigForm::helpWanted, help, &QLabel::setText);

    auto* showAll = new QCheckBox(tr("&All settings"));
    showAll->setObjectName("showAll");
    connect(showAll, &QCheckBox::toggled, m_form, &ConfigForm::setShowsAll);
    setCornerWidget(showAll);
    addTab(pageOf(m_form, help, unit / 2), tr("&Settings"));
    addTab(pageOf(m_text, m_textError, unit / 2), tr("&YAML"));

    connect(m_text, &QPlainTextEdit::textChanged, this, [this] {
        // Highlighting counts as a change too.
        if (const auto text = m_text->toPlainText(); std::exchange(m_shownText, text) != text)
            m_document.typeText(text.toStdString());
    });
    connect(&document, &ConfigDocument::changed, this, &ConfigEditor::refresh);
    connect(this, &QTabWidget::currentChanged, this, [this] {
        if (isVisible() && !tabBar()->hasFocus()) takeFocus();
    });
    connect(m_form, &ConfigForm::revealed, this, [this] { setCurrentIndex(formTab); });
}

// Moves the cursor to the first change.
void ConfigEditor::showText(const QString& text) {
    if (text == m_shownText) return;
    const auto same = std::ranges::mismatch(text, m_shownText).in1 - text.begin();
    const QSignalBlocker blocker(m_text);
    m_text->setPlainText(text);
    m_shownText = m_text->toPlainText();
    auto cursor = m_text->textCursor();
    cursor.setPosition(static_cast<int>(std::min<qsizetype>(same, m_shownText.size())));
    m_text->setTextCursor(cursor);
}

void ConfigEditor::refresh() {
    showText(toQt(m_document.source().text));
    const auto& problem = m_document.problem();
    if (problem) {
        m_textError->setText(tr("Line %1: %2").arg(QString::number(problem->line), withKeys(*problem)));
        setCurrentIndex(textTab);
    }
    m_highlighter->setFaultyLine(problem ? problem->line : 0);
    m_textError->setVisible(problem.has_value());
    setTabEnabled(formTab, !problem);
}

void ConfigEditor::takeFocus() { currentIndex() == textTab ? m_text->setFocus() : m_form->focusFirstRow(); }

bool ConfigEditor::commit() {
    if (!m_document.problem()) return m_form->commit();
    m_text->setFocus();
    return false;
}

// Undo and redo belong to the document, except within a value that is still being typed.
bool ConfigEditor::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() != QEvent::ShortcutOverride) return QTabWidget::eventFilter(watched, event);
    const auto* key = static_cast<QKeyEvent*>(event);
    const auto* line = qobject_cast<QLineEdit*>(watched);
    return (key->matches(QKeySequence::Undo) || key->matches(QKeySequence::Redo)) && !(line && line->isModified());
}

void ConfigEditor::changeEvent(QEvent* event) {
    QTabWidget::changeEvent(event);
    if (event->type() == QEvent::PaletteChange) m_highlighter->rehighlight();
}

}
