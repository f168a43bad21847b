#include "ui/pages/data/duplicates_dialog.h"

#include "core/data/duplicate_corrections.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/services/data_session.h"

#include <QCheckBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QPushButton>

#include <array>

namespace trainyard::ui {
namespace {

class DuplicatesDialog final : public QDialog {
public:
    DuplicatesDialog(QWidget* parent, std::shared_ptr<const CorrectedRows> rows)
        : QDialog(parent), m_rows(std::move(rows)), m_total(wrapping(makeLabel())) {
        setObjectName("duplicatesDialog");
        setWindowTitle(tr("Drop Duplicates"));
        m_total->setObjectName("duplicatesTotal");
        auto* layout = new QVBoxLayout(this);
        layout->addWidget(wrapping(makeLabel(tr("Rows are alike if their texts differ only in letter case and spacing. "
                                                "The data file is not changed, and Undo brings the rows back."))));
        m_kinds = {
            addKind(*layout, "dropRepeats", tr("&Repeats"), tr("Of like rows with the same answer, one stays.")),
            addKind(*layout, "dropConflicts", tr("&Conflicts"),
                    tr("Of like rows with different answers, those stay whose answer you have reviewed, or else is "
                       "the most common. With a tie they all go.")),
            addKind(*layout, "dropLeaks", tr("&Leaks"),
                    tr("A training row that is like a validation or test row goes."))};
        auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
        m_drop = buttons->addButton(tr("Drop"), QDialogButtonBox::AcceptRole);
        m_drop->setObjectName("confirmDrop");
        layout->addSpacing(fontMetrics().height() / 2);
        layout->addStretch();
        layout->addWidget(m_total);
        layout->addWidget(buttons);
        m_drop->setDefault(true);  // only once it is in the dialog, or Return would cancel
        connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        connect(&m_counting, &Background::failed, this,
                [this](const Problem& problem) { m_total->setText(toQt(problem)); });
        count();
        const int width = fontMetrics().height() * 32;
        resize(width, heightForWidth(width));
    }

    DuplicateKinds kinds() const {
        return {.repeats = m_kinds[0].box->isChecked(),
                .conflicts = m_kinds[1].box->isChecked(),
                .leaks = m_kinds[2].box->isChecked()};
    }

    // Deletes it once the count has stopped, which the window must not wait for.
    void retire() {
        m_counting.cancel();
        m_counting.run([](const Watcher&) {}, [this] { deleteLater(); });
    }

private:
    struct Kind {
        QCheckBox* box = nullptr;
        QLabel* count = nullptr;
    };
    using Counts = std::array<std::size_t, 3>;

    Kind addKind(QVBoxLayout& layout, const char* name, const QString& title, const QString& rule) {
        const Kind kind{new QCheckBox(title), makeLabel({}, Tone::Heading)};
        kind.box->setObjectName(name);
        kind.box->setChecked(true);
        kind.count->setObjectName(QString(name) + "Count");
        auto* explanation = wrapping(makeLabel(rule, Tone::Muted));
        explanation->setIndent(fontMetrics().height() * 5 / 4);
        layout.addSpacing(fontMetrics().height() / 2);
        layout.addLayout(rowOf({kind.box, kind.count}, kind.box));
        layout.addWidget(explanation);
        connect(kind.box, &QCheckBox::toggled, this, &DuplicatesDialog::count);
        return kind;
    }

    void count() {
        m_drop->setEnabled(false);
        m_total->setText(tr("Counting…"));
        m_counting.cancel();
        m_counting.run(
            [rows = m_rows, kinds = kinds()](const Watcher& watcher) {
                const auto drops = dropsOfDuplicates(*rows, kinds, watcher);
                return Counts{drops.repeats.size(), drops.conflicts.size(), drops.leaks.size()};
            },
            [this](const Counts& counts) { showCounts(counts); });
    }

    void showCounts(const Counts& counts) {
        for (std::size_t i = 0; i < counts.size(); ++i)
            m_kinds[i].count->setText(m_kinds[i].box->isChecked() ? QString("%L1").arg(counts[i]) : QString());
        const auto total = counts[0] + counts[1] + counts[2];
        m_total->setText(
            total == 0
                ? tr("There is nothing to drop.")
                : tr("This drops %L1 of the %L2 rows.").arg(total).arg(m_rows->size() - m_rows->counts().dropped));
        m_drop->setEnabled(total > 0);
    }

    std::shared_ptr<const CorrectedRows> m_rows;
    std::array<Kind, 3> m_kinds;
    QLabel* m_total;
    QPushButton* m_drop = nullptr;
    Background m_counting;
};

}

void askToDropDuplicates(QWidget* parent, DataSession& session) {
    if (!session.rows()) return;
    auto* dialog = new DuplicatesDialog(parent, session.rows());
    if (dialog->exec() == QDialog::Accepted)
        session.edit(
            [kinds = dialog->kinds()](const CorrectedRows& rows) {
                auto all = rows.corrections();
                std::ranges::move(dropsOfDuplicates(rows, kinds).corrections, std::back_inserter(all));
                return all;
            },
            QObject::tr("Drop Duplicates"));
    dialog->retire();
}

}
