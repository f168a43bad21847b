#include "ui/pages/data/rename_dialog.h"

#include "ui/common/data_table.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/services/data_session.h"

#include <QCompleter>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>

#include <numeric>

namespace trainyard::ui {
namespace {

class RenameDialog final : public QDialog {
public:
    RenameDialog(QWidget* parent, const std::shared_ptr<const CorrectedRows>& rows, const std::string& from)
        : QDialog(parent), m_names(rows->labels().names), m_table(new TableOf<int>("labelsToRename", tr("Labels"))),
          m_name(new QLineEdit), m_outcome(wrapping(makeLabel({}, Tone::Muted))) {
        setObjectName("renameDialog");
        setWindowTitle(tr("Rename or Merge Labels"));
        m_table->setSelectionMode(QAbstractItemView::ExtendedSelection);
        m_name->setObjectName("newLabelName");
        m_name->setCompleter(new QCompleter(toQt(m_names), this));
        m_name->completer()->setFilterMode(Qt::MatchContains);
        m_name->completer()->setCaseSensitivity(Qt::CaseInsensitive);
        m_outcome->setObjectName("renameOutcome");
        m_outcome->setMinimumHeight(fontMetrics().lineSpacing() * 2);
        m_outcome->setAlignment(Qt::AlignTop);
        makeLayout();

        showLabels({});
        connect(m_table, &DataTable::picked, this, &RenameDialog::proposeName);
        connect(m_name, &QLineEdit::textChanged, this, &RenameDialog::showOutcome);
        m_table->selectKeys({toQt(from)});
        m_table->scrollTo(m_table->currentIndex());
        showOutcome();
        from.empty() ? m_table->setFocus() : m_name->setFocus();
        m_counting.run([rows](const Watcher&) { return countLabels(*rows); },
                       [this](const std::vector<std::int64_t>& counts) { showLabels(counts); });
    }

    Corrections corrections() const {
        Corrections renames;
        for (const auto& label : picked())
            if (label != newName()) renames.push_back(Correction::rename(label, newName()));
        return renames;
    }
    bool merges() const { return picked().size() > 1 || std::ranges::count(m_names, newName()) > 0; }

private:
    static std::vector<std::int64_t> countLabels(const CorrectedRows& rows) {
        std::vector<std::int64_t> counts(rows.labels().names.size());
        for (std::size_t row = 0; row < rows.size(); ++row)
            if (!rows.isDropped(row))
                for (const int label : rows.labelsOf(row)) ++counts[label];
        return counts;
    }

    void makeLayout() {
        auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
        m_accept = buttons->addButton(tr("Rename"), QDialogButtonBox::AcceptRole);
        m_accept->setObjectName("confirmRename");
        auto* layout = new QFormLayout(this);
        layout->addRow(wrapping(makeLabel(tr("Select a label to rename, or several to merge."))));
        layout->addRow(m_table);
        layout->addRow(tr("New &name"), m_name);
        layout->addRow(m_outcome);
        layout->addRow(buttons);
        m_accept->setDefault(true);  // only now that it is in the dialog, or Return would cancel
        resize(QSize(28, 28) * fontMetrics().height());
        connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    }

    // `counts` is empty until they are known.
    void showLabels(const std::vector<std::int64_t>& counts) {
        std::vector<int> labels(m_names.size());
        std::iota(labels.begin(), labels.end(), 0);
        const auto countOf = [counts](int label) {
            return countCell(counts.empty() ? std::nullopt : std::optional(counts[label]));
        };
        m_table->setRows(std::move(labels),
                         {{tr("Label"), [this](int label) { return textCell(m_names[label]); }}, {tr("Rows"), countOf}},
                         [this](int label) { return toQt(m_names[label]); });
    }

    Strings picked() const {
        Strings names;
        for (const int label : m_table->selection()) names.push_back(m_names[label]);
        return names;
    }

    std::string newName() const { return std::string(trimmed(m_name->text().toStdString())); }

    void proposeName() {
        if (const auto names = picked(); !m_name->isModified() && !names.empty()) {
            m_name->setText(toQt(names.front()));
            m_name->selectAll();
        }
        showOutcome();
    }

    void showOutcome() {
        const auto renames = corrections();
        const bool isKnown = std::ranges::count(m_names, newName()) > 0;
        const bool leavesTooFew = merges() && m_names.size() - renames.size() + (isKnown ? 0 : 1) < 2;
        const bool isReady = !renames.empty() && !newName().empty();
        m_accept->setEnabled(isReady && !leavesTooFew);
        m_accept->setText(isReady && merges() ? tr("Merge") : tr("Rename"));
        Strings old;
        old.reserve(renames.size());
        for (const auto& rename : renames) old.push_back(rename.label);
        const auto outcome = isKnown ? tr("The rows of %1 join those of %2.") : tr("The rows of %1 get the label %2.");
        if (isReady && leavesTooFew)
            m_outcome->setText(tr("That would leave one label, and a model needs two."));
        else
            m_outcome->setText(isReady ? outcome.arg(toQt(listOf(old, 3)), toQt(inQuotes(newName()))) : QString());
    }

    Strings m_names;
    TableOf<int>* m_table;
    QLineEdit* m_name;
    QLabel* m_outcome;
    QPushButton* m_accept = nullptr;
    Background m_counting;
};

}

void askToRenameLabels(QWidget* parent, DataSession& session, const std::string& from) {
    if (!session.rows()) return;
    RenameDialog dialog(parent, session.rows(), from);
    if (dialog.exec() == QDialog::Accepted)
        session.correct(dialog.corrections(),
                        dialog.merges() ? QObject::tr("Merge Labels") : QObject::tr("Rename a Label"));
}

}
