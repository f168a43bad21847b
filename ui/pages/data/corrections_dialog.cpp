#include "ui/pages/data/corrections_dialog.h"

#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/pages/data/long_table.h"
#include "ui/services/data_session.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QHeaderView>
#include <QToolButton>

namespace trainyard::ui {
namespace {

class CorrectionsModel final : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void present(std::shared_ptr<const CorrectedRows> rows) {
        beginResetModel();
        m_rows = std::move(rows);
        endResetModel();
    }
    const std::shared_ptr<const CorrectedRows>& rows() const { return m_rows; }
    std::size_t entryAt(std::size_t place) const { return m_rows->corrections().size() - 1 - place; }

    int rowCount(const QModelIndex& parent = {}) const override {
        return parent.isValid() || !m_rows ? 0 : static_cast<int>(m_rows->corrections().size());
    }
    int columnCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : 1; }
    QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid() || (role != Qt::DisplayRole && role != Qt::ToolTipRole)) return {};
        const auto entry = entryAt(index.row());
        auto text = toQt(describe(m_rows->corrections()[entry])).simplified();
        if (std::ranges::binary_search(m_rows->unmatched(), entry)) text.prepend(QObject::tr("Fits nothing: "));
        return role == Qt::DisplayRole ? text : plainToolTip(text);
    }

private:
    std::shared_ptr<const CorrectedRows> m_rows;
};

class CorrectionsDialog final : public QDialog {
public:
    CorrectionsDialog(QWidget* parent, DataSession& session)
        : QDialog(parent), m_session(session), m_model(new CorrectionsModel(this)),
          m_table(new LongTable("corrections", tr("Corrections"), *m_model)), m_place(wrapping(makeLabel())) {
        setObjectName("correctionsDialog");
        setWindowTitle(tr("Corrections"));
        m_table->horizontalHeader()->setStretchLastSection(true);
        m_table->horizontalHeader()->hide();
        m_remove = makeAction(this, {"removeCorrections", tr("Remove"), tr("Remove the selected ones"), Qt::Key_Delete},
                              [this] { removeSelected(); });
        m_removeUnmatched = makeAction(this, {"removeUnmatched", tr("Remove Those That Fit Nothing")},
                                       [this] { remove(m_model->rows()->unmatched()); });
        m_undo = makeAction(this, {"undoRemoval", tr("Undo"), {}, QKeySequence::Undo}, [this] { m_session.undo(); });
        auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
        auto* layout = new QVBoxLayout(this);
        layout->addWidget(m_place);
        layout->addWidget(m_table, 1);
        layout->addLayout(
            rowOf({buttonFor(m_remove), buttonFor(m_removeUnmatched), buttonFor(m_undo), buttons}, buttons));
        resize(QSize(50, 26) * fontMetrics().height());

        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        connect(&session, &DataSession::replaced, this, &QDialog::reject);
        connect(&session, &DataSession::refused, this, &QDialog::reject);  // so that the window's banner is seen
        connect(&session, &DataSession::corrected, this, &CorrectionsDialog::refresh);
        connect(m_table, &LongTable::picked, this, [this] { m_remove->setEnabled(m_table->selectedCount() > 0); });
        refresh();
        m_table->setFocus();
    }

private:
    void refresh() {
        const auto& rows = m_session.rows();
        const int place = std::max(0, m_table->currentIndex().row());
        m_model->present(rows);
        m_table->selectPlace(std::min(place, m_model->rowCount() - 1));
        const auto file = shownPath(rows->files()->correctionsFile());
        m_place->setText(rows->corrections().empty() ? tr("There are none. They would be kept in %1.").arg(file)
                                                     : tr("They are kept in %1. The newest is first.").arg(file));
        m_remove->setEnabled(m_table->selectedCount() > 0);
        m_removeUnmatched->setEnabled(!rows->unmatched().empty());
        m_undo->setEnabled(m_session.canUndo());
    }

    void removeSelected() {
        auto entries = m_table->selectedPlaces();
        for (auto& entry : entries) entry = m_model->entryAt(entry);
        remove(entries);
    }

    void remove(const std::vector<std::size_t>& entries) {
        if (m_session.isSaving()) return;  // the list is about to change
        m_session.edit(
            [seen = m_model->rows(), entries](const CorrectedRows& rows) {
                const auto& all = rows.corrections();
                if (all != seen->corrections())
                    throw InputError({.file = rows.files()->correctionsFile(),
                                      .cause = "Another program has changed the corrections",
                                      .remedy = "Choose the ones to remove again"});
                std::vector<bool> goes(all.size());
                for (const auto entry : entries) goes[entry] = true;
                Corrections kept;
                for (std::size_t entry = 0; entry < all.size(); ++entry)
                    if (!goes[entry]) kept.push_back(all[entry]);
                return kept;
            },
            tr("Remove Corrections"));
    }

    DataSession& m_session;
    CorrectionsModel* m_model;
    LongTable* m_table;
    QLabel* m_place;
    QAction* m_remove = nullptr;
    QAction* m_removeUnmatched = nullptr;
    QAction* m_undo = nullptr;
};

}

void showCorrections(QWidget* parent, DataSession& session) {
    if (session.rows()) CorrectionsDialog(parent, session).exec();
}

}
