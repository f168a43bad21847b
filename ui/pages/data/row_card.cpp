#include "ui/pages/data/row_card.h"

#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QPlainTextEdit>

namespace trainyard::ui {
namespace {

// Laying out more would stall the window.
constexpr qsizetype mostCharactersOnCard = 8000;

QString startOfText(const std::string& text) {
    constexpr std::size_t mostBytes = 4 * (mostCharactersOnCard + 1);
    const auto start = toQt(text.substr(0, mostBytes));
    return start.size() > mostCharactersOnCard ? start.left(mostCharactersOnCard) + "…" : start;
}

QStringList startsOfTexts(const Strings& texts) {
    QStringList starts;
    for (const auto& text : texts) starts << startOfText(text);
    return starts;
}

}

RowCard::RowCard(const QString& name) : m_facts(shrinkable(makeLabel({}, Tone::Muted))), m_text(new QPlainTextEdit) {
    m_facts->setObjectName(name + "Facts");
    m_facts->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_text->setObjectName(name + "Text");
    m_text->setAccessibleName(tr("The row's text"));
    m_text->setReadOnly(true);
    auto font = m_text->font();
    font.setPointSizeF(font.pointSizeF() * 1.3);
    m_text->setFont(font);
    m_text->document()->setDocumentMargin(fontMetrics().height() / 2.0);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_facts);
    layout->addWidget(m_text, 1);
}

void RowCard::present(const Strings& texts, const QStringList& facts) {
    m_facts->setText(dotted(facts));
    m_text->setPlaceholderText({});
    if (const auto text = startsOfTexts(texts).join("\n\n"); text != m_text->toPlainText()) m_text->setPlainText(text);
}

void RowCard::showNothing(const QString& reason) {
    m_facts->clear();
    m_text->clear();
    m_text->setPlaceholderText(reason);
}

void RowCard::leaveFocusWith(QWidget* widget) { m_text->setFocusProxy(widget); }

QString joinedTexts(const Strings& texts) { return startsOfTexts(texts).join("  |  "); }

QString joinedLabels(const Strings& labels) {
    return labels.empty() ? RowCard::tr("no label") : toQt(labels).join(", ");
}

}
