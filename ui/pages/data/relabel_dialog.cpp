#include "ui/pages/data/relabel_dialog.h"

#include "core/base/numbers.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/pages/data/label_chooser.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QLineEdit>
#include <QPushButton>

namespace trainyard::ui {
namespace {

class RelabelDialog final : public QDialog {
public:
    RelabelDialog(QWidget* parent, const CorrectedRows& rows, const std::vector<std::size_t>& picked)
        : QDialog(parent), m_buttons(new QDialogButtonBox(QDialogButtonBox::Cancel)) {
        constexpr qsizetype longest = 200;
        const bool isScore = rows.files()->answerKind() == AnswerKind::Number;
        setObjectName("relabelDialog");
        setWindowTitle(isScore ? tr("Change the Score") : tr("Relabel"));
        const auto subject =
            picked.size() == 1 ? toQt(rows.original(picked.front()).text) : tr("%L1 rows").arg(picked.size());
        auto* layout = new QVBoxLayout(this);
        layout->addWidget(wrapping(makeLabel(subject.left(longest).simplified(), Tone::Heading)));
        const auto now = rows.answerOf(picked.front());
        layout->addWidget(isScore ? makeScoreField(now) : makeChooser(rows.labels(), now, picked.size() == 1), 1);
        layout->addWidget(m_buttons);
        // Only once they are in the dialog, or Return would cancel.
        for (auto* button : m_buttons->findChildren<QPushButton*>())
            button->setDefault(m_buttons->buttonRole(button) == QDialogButtonBox::AcceptRole);
        m_buttons->button(QDialogButtonBox::Cancel)->setAutoDefault(false);
        connect(m_buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        resize(QSize(28, isScore ? 0 : 26) * fontMetrics().height());
    }

    Strings answer;

private:
    QWidget* makeChooser(const LabelSet& labels, const Strings& now, bool isOneRow) {
        LabelChooser::Offer offer{.suggested = now, .multiLabel = labels.multiLabel};
        for (const auto& name : labels.names)
            offer.choices.push_back(
                {.name = name,
                 .note = isOneRow && std::ranges::count(now, name) > 0 ? tr("its label now") : QString()});
        auto* chooser = new LabelChooser("relabel");
        chooser->offer(std::move(offer));
        connect(chooser, &LabelChooser::chosen, this, [this](const Strings& chosen) {
            answer = chosen;
            accept();
        });
        if (labels.multiLabel) {
            auto* relabel = m_buttons->addButton(tr("Relabel"), QDialogButtonBox::AcceptRole);
            connect(relabel, &QPushButton::clicked, chooser, &LabelChooser::accept);
        }
        setFocusProxy(chooser);
        return chooser;
    }

    QWidget* makeScoreField(const Strings& now) {
        auto* field = new QLineEdit(toQt(join(now, "")));
        field->setObjectName("newScore");
        field->setAccessibleName(tr("The new score"));
        field->setPlaceholderText(tr("A number, such as 2.5"));
        field->selectAll();
        auto* change = m_buttons->addButton(tr("Change"), QDialogButtonBox::AcceptRole);
        const auto take = [this, field, change] {
            answer = {field->text().trimmed().replace(locale().decimalPoint(), ".").toStdString()};
            change->setEnabled(parseNumber(answer.front()).has_value());
        };
        take();
        connect(field, &QLineEdit::textChanged, this, take);
        connect(m_buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
        setFocusProxy(field);
        return field;
    }

    QDialogButtonBox* m_buttons;
};

}

std::optional<Strings> askForAnswer(QWidget* parent, const CorrectedRows& rows,
                                    const std::vector<std::size_t>& picked) {
    RelabelDialog dialog(parent, rows, picked);
    dialog.setFocus();
    return dialog.exec() == QDialog::Accepted ? std::optional(dialog.answer) : std::nullopt;
}

}
