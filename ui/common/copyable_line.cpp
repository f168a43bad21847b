#include "ui/common/copyable_line.h"

#include "ui/common/widgets.h"

#include <QClipboard>
#include <QFontDatabase>
#include <QGuiApplication>
#include <QLineEdit>
#include <QPushButton>

namespace trainyard::ui {

CopyableLine::CopyableLine(const QString& program, const QString& command) : m_line(new QLineEdit) {
    m_line->setObjectName("use:" + program);
    m_line->setAccessibleName(tr("The line for %1").arg(program));
    m_line->setReadOnly(true);
    m_line->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    auto* copy = new QPushButton(tr("Copy"));
    copy->setObjectName("copy:" + program);
    copy->setAccessibleName(tr("Copy the line for %1").arg(program));
    copy->setAutoDefault(false);
    connect(copy, &QPushButton::clicked, this, [this] { QGuiApplication::clipboard()->setText(m_line->text()); });
    setLayout(rowOf({m_line, copy}, m_line));
    layout()->setContentsMargins({});
    setCommand(command);
}

void CopyableLine::setCommand(const QString& command) {
    m_line->setText(command);
    m_line->setCursorPosition(0);
}

}
