#include "ui/common/widgets.h"

#include <QApplication>
#include <QPushButton>

namespace trainyard::ui {

QLabel* makeLabel(const QString& text, Tone tone) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    if (tone == Tone::Muted) label->setForegroundRole(QPalette::PlaceholderText);
    if (tone == Tone::Error) {
        auto palette = label->palette();
        palette.setColor(QPalette::WindowText, isDark(palette) ? QColor(0xff8a80) : QColor(0xb3261e));
        label->setPalette(palette);
    }
    if (tone == Tone::Heading || tone == Tone::Title) {
        auto font = label->font();
        font.setBold(true);
        if (tone == Tone::Title) font.setPointSizeF(font.pointSizeF() * 2.2);
        label->setFont(font);
    }
    return label;
}

QLabel* shrinkable(QLabel* label) {
    label->setMinimumWidth(1);
    return label;
}

bool isDark(const QPalette& palette) { return palette.color(QPalette::Window).lightness() < 128; }

int ask(QWidget* parent, const QString& question, const QString& detail, const QStringList& verbs,
        const QString& refusal) {
    QMessageBox box(QMessageBox::Question, QApplication::applicationDisplayName(), question + "\n\n" + detail, {},
                    parent);
    box.setTextFormat(Qt::PlainText);
    QList<QAbstractButton*> buttons;
    for (const auto& verb : verbs) buttons.append(box.addButton(verb, QMessageBox::AcceptRole));
    box.setDefaultButton(box.addButton(refusal, QMessageBox::RejectRole));
    box.exec();
    return static_cast<int>(buttons.indexOf(box.clickedButton()));
}

}
