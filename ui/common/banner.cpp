#include "ui/common/banner.h"

#include "ui/common/field_words.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QHBoxLayout>
#include <QMetaMethod>
#include <QPainter>
#include <QToolButton>

namespace trainyard::ui {

Banner::Banner(QWidget* parent) : QFrame(parent), m_label(wrapping(makeLabel())), m_lead(new QToolButton) {
    m_lead->setObjectName("goToField");
    connect(m_lead, &QToolButton::clicked, this, [this] { emit fieldWanted(std::string(m_key)); });
    m_label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* dismiss = new QToolButton;
    dismiss->setText(tr("Dismiss"));
    dismiss->setAutoRaise(true);
    connect(dismiss, &QToolButton::clicked, this, &QWidget::hide);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(10, 4, 4, 4);
    layout->addWidget(m_label, 1);
    layout->addWidget(m_lead, 0, Qt::AlignTop);
    layout->addWidget(dismiss, 0, Qt::AlignTop);
    hide();
}

void Banner::present(Kind kind, const QString& text) {
    m_kind = kind;
    m_label->setText(text);
    m_label->setToolTip({});
    m_lead->hide();
    setVisible(!text.isEmpty());
    update();
}

void Banner::leadToFirstOf(const Strings& keys) {
    const auto found = std::ranges::find_if(keys, [&](const std::string& key) {
        return !m_reachableKeys || std::ranges::count(*m_reachableKeys, key) > 0;
    });
    if (found == keys.end() || !isSignalConnected(QMetaMethod::fromSignal(&Banner::fieldWanted))) return;
    m_key = *found;
    m_lead->setText(tr("Go to %1").arg(labelOf(fieldFor(m_key))));
    m_lead->show();
}

void Banner::showProblem(const Problem& problem, const std::filesystem::path& known) {
    showError(problem.file == known ? withoutPlace(problem) : toQt(problem));
    leadToFirstOf(keysNamedIn(problem));
}

void Banner::showWarnings(const QStringList& warnings) {
    constexpr qsizetype mostShown = 3;
    constexpr qsizetype mostInTip = 20;
    m_warnings = warnings;
    QStringList worded;
    for (const auto& warning : warnings.mid(0, mostShown + mostInTip))
        worded << toQt(inFormWords(warning.toStdString()));
    auto shown = worded.mid(0, mostShown);
    if (warnings.size() > mostShown) shown.append(tr("Point here for the other warnings."));
    present(Kind::Warning, shown.join('\n'));
    if (warnings.size() > mostShown) m_label->setToolTip(plainToolTip(worded.mid(mostShown).join('\n')));
    leadToFirstOf(keysNamedIn({.cause = warnings.mid(0, mostShown).join('\n').toStdString()}));
}

void Banner::addWarning(const QString& text) {
    auto warnings = isHidden() || m_kind != Kind::Warning ? QStringList() : m_warnings;
    if (!warnings.contains(text)) warnings << text;
    showWarnings(warnings);
    m_lead->hide();
}

QString Banner::text() const { return isHidden() ? QString() : m_label->text(); }

void Banner::paintEvent(QPaintEvent* /*event*/) {
    QColor colour(std::array<QRgb, 3>{0xd93025, 0xe8a000, 0x2f6fd6}.at(static_cast<std::size_t>(m_kind)));
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(colour);
    colour.setAlpha(32);
    painter.setBrush(colour);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4);
}

}
