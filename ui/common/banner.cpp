#include "ui/common/banner.h"

#include "ui/common/widgets.h"

#include <QHBoxLayout>
#include <QPainter>
#include <QToolButton>

namespace trainyard::ui {

Banner::Banner(QWidget* parent) : QFrame(parent), m_label(shrinkable(makeLabel())) {
    m_label->setWordWrap(true);
    m_label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* dismiss = new QToolButton;
    dismiss->setText(tr("Dismiss"));
    dismiss->setAutoRaise(true);
    connect(dismiss, &QToolButton::clicked, this, &QWidget::hide);
    auto* layout = new QHBoxLayout(this);
    layout->addWidget(m_label, 1);
    layout->addWidget(dismiss, 0, Qt::AlignTop);
    hide();
}

void Banner::showError(const QString& text) {
    m_warnings.clear();
    m_label->setText(text);
    show();
    update();
}

void Banner::addWarning(const QString& text) {
    constexpr qsizetype mostShown = 3;
    if (isHidden()) m_warnings.clear();
    m_warnings.append(text);
    auto shown = m_warnings.mid(0, mostShown);
    if (m_warnings.size() > mostShown) shown.append(tr("The log has more warnings."));
    m_label->setText(shown.join('\n'));
    show();
    update();
}

QString Banner::text() const { return isHidden() ? QString() : m_label->text(); }

void Banner::paintEvent(QPaintEvent* /*event*/) {
    QColor colour(m_warnings.isEmpty() ? 0xd93025 : 0xe8a000);
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(colour);
    colour.setAlpha(32);
    painter.setBrush(colour);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4);
}

}
