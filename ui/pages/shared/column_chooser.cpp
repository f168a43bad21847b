#include "ui/pages/shared/column_chooser.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QLineEdit>
#include <QListWidget>
#include <QPushButton>
#include <QSettings>
#include <QVBoxLayout>

namespace trainyard::ui {

ColumnChooser::ColumnChooser(QString table)
    : m_settingsKey(std::move(table) + "Columns"), m_choices(QSettings().value(m_settingsKey).toMap()) {}

bool ColumnChooser::shows(const Offer& offer) const { return m_choices.value(offer.id, offer.isUsual).toBool(); }

void ColumnChooser::keep(QVariantMap choices) {
    m_choices = std::move(choices);
    QSettings().setValue(m_settingsKey, m_choices);
    emit changed();
}

void ColumnChooser::list(QListWidget& widget, const QList<Offer>& offers, const QString& filter) const {
    const QSignalBlocker blocker(widget);
    auto bold = widget.font();
    bold.setBold(true);
    widget.clear();
    QString group;
    for (const auto& offer : offers) {
        if (!offer.title.contains(filter.trimmed(), Qt::CaseInsensitive)) continue;
        if (std::exchange(group, offer.group) != offer.group) {
            auto* heading = new QListWidgetItem(group, &widget);
            heading->setFlags(Qt::NoItemFlags);
            heading->setFont(bold);
            heading->setForeground(widget.palette().brush(QPalette::Active, QPalette::Text));
        }
        auto* item = new QListWidgetItem(offer.title, &widget);
        item->setData(Qt::UserRole, offer.id);
        item->setCheckState(shows(offer) ? Qt::Checked : Qt::Unchecked);
    }
    widget.setCurrentRow(1);
}

void ColumnChooser::ask(QWidget* parent, const QList<Offer>& offers) {
    QDialog dialog(parent);
    dialog.setObjectName("columnChooser");
    dialog.setWindowTitle(tr("Columns"));
    auto* filter = new QLineEdit;
    filter->setObjectName("columnFilter");
    filter->setPlaceholderText(tr("Find a column"));
    filter->setAccessibleName(filter->placeholderText());
    auto* columns = new QListWidget;
    columns->setObjectName("columnList");
    columns->setAccessibleName(tr("Columns"));
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    auto* reset = buttons->addButton(tr("&Usual Columns"), QDialogButtonBox::ResetRole);
    reset->setObjectName("usualColumns");
    reset->setAutoDefault(false);
    auto* layout = new QVBoxLayout(&dialog);
    for (auto* widget : std::initializer_list<QWidget*>{filter, columns, buttons}) layout->addWidget(widget);
    buttons->button(QDialogButtonBox::Close)->setDefault(true);
    dialog.resize(QSize(22, 28) * dialog.fontMetrics().height());

    const auto relist = [&] { list(*columns, offers, filter->text()); };
    connect(filter, &QLineEdit::textChanged, &dialog, relist);
    connect(columns, &QListWidget::itemChanged, &dialog, [this](const QListWidgetItem* item) {
        auto choices = m_choices;
        choices[item->data(Qt::UserRole).toString()] = item->checkState() == Qt::Checked;
        keep(std::move(choices));
    });
    connect(reset, &QPushButton::clicked, &dialog, [&] {
        keep({});
        relist();
    });
    connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    relist();
    dialog.exec();
}

}
