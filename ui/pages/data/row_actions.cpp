#include "ui/pages/data/row_actions.h"

#include "core/curation/row_export.h"
#include "core/data/row_corrections.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"
#include "ui/pages/data/relabel_dialog.h"
#include "ui/pages/data/rows_table.h"
#include "ui/services/data_session.h"
#include "ui/services/exporter.h"
#include "ui/services/notifier.h"

#include <QClipboard>
#include <QGuiApplication>

namespace trainyard::ui {
namespace {

QString rowsInTitle(std::size_t count) {
    return count == 1 ? QObject::tr("a Row") : QObject::tr("%L1 Rows").arg(count);
}

Corrections followedBy(Corrections first, Corrections more) {
    std::ranges::move(more, std::back_inserter(first));
    return first;
}

// The table may lag behind the corrections, and those can change the numbers of added rows.
std::vector<std::size_t> renumbered(const std::vector<std::size_t>& rows, const CorrectedRows& seen,
                                    const CorrectedRows& now) {
    std::vector<std::size_t> numbers;
    for (const auto row : rows) {
        if (seen.isAdded(row))
            std::ranges::copy(now.find(seen.key(row)), std::back_inserter(numbers));
        else
            numbers.push_back(row);
    }
    return numbers;
}

}

RowActions::RowActions(const Services& services, RowsTable& table, const RowsModel& model)
    : QObject(&table), m_services(services), m_table(table), m_model(model) {
    const auto add = [&](const ActionSpec& spec, std::function<void()> act) {
        auto* action = makeAction(&table, spec, std::move(act));
        action->setShortcutContext(Qt::WidgetShortcut);
        action->setAutoRepeat(false);
        return action;
    };
    m_relabel = add({"relabelRows", tr("Relabel…"), tr("Give the selected rows another label"), Qt::Key_F2},
                    [this] { relabel(); });
    m_drop =
        add({"dropRows", tr("Drop"), tr("Leave the selected rows out. The data file stays as it is"), Qt::Key_Delete},
            [this] { drop(); });
    m_revert =
        add({"revertRows", tr("Revert"), tr("Take back the corrections of the selected rows"), Qt::Key_Backspace},
            [this] { revert(); });
    m_copy = add({"copyRows", tr("Copy"), tr("Copy the selected rows, for a spreadsheet"), QKeySequence::Copy},
                 [this] { copy(false); });
    m_copyTexts =
        add({"copyTexts", tr("Copy Only the Texts"), {}, Qt::CTRL | Qt::SHIFT | Qt::Key_C}, [this] { copy(true); });
    add({"sortRows", tr("Sort by This Column"), {}, Qt::CTRL | Qt::Key_T}, [&table] { table.sortByCurrentColumn(); });
    m_export = add(
        {"exportRows", tr("Export Rows…"), tr("Write all the rows that are listed to a file"), Qt::CTRL | Qt::Key_E},
        [this] { exportShown(); });
    m_export->setShortcutContext(Qt::WindowShortcut);
    connect(&table, &RowsTable::editWanted, m_relabel, &QAction::trigger);
    connect(&table, &LongTable::picked, this, &RowActions::refresh);
    connect(&m_background, &Background::failed, &services.notifier, &Notifier::failed);
    refresh();
}

void RowActions::refresh() {
    const auto& found = m_model.found();
    const bool picked = found && m_table.selectedCount() > 0;
    const auto answerKind = found ? found->list->rows().files()->answerKind() : AnswerKind::Label;
    m_relabel->setText(answerKind == AnswerKind::Number ? tr("Change Score…") : tr("Relabel…"));
    m_relabel->setEnabled(picked && answerKind != AnswerKind::Other);
    m_revert->setEnabled(picked && !found->list->rows().corrections().empty());
    for (auto* action : {m_drop, m_copy, m_copyTexts}) action->setEnabled(picked);
    m_export->setEnabled(m_model.rowCount() > 0);
}

void RowActions::relabel() {
    const auto list = m_model.found()->list;
    const auto rows = m_table.selectedRows();
    const auto answer = askForAnswer(&m_table, list->rows(), rows);
    const auto& now = m_services.session.rows();
    if (!answer || !now || now->files() != list->rows().files()) return;  // the data may be read again meanwhile
    m_services.session.edit(
        [list, rows, answer](const CorrectedRows& current) {
            return followedBy(current.corrections(),
                              relabelsOfRows(current, renumbered(rows, list->rows(), current), *answer));
        },
        tr("Relabel %1").arg(rowsInTitle(rows.size())));
}

void RowActions::drop() {
    const auto rows = m_table.selectedRows();
    m_services.session.edit(
        [list = m_model.found()->list, rows](const CorrectedRows& current) {
            return followedBy(current.corrections(), dropsOfRows(current, renumbered(rows, list->rows(), current)));
        },
        tr("Drop %1").arg(rowsInTitle(rows.size())));
    if (rows.size() != 1) return;
    const auto& seen = m_model.found()->list->rows();
    const auto identical =
        std::ranges::count_if(seen.find(seen.key(rows.front())), [&](std::size_t row) { return !seen.isDropped(row); });
    if (identical > 1 && !seen.isDropped(rows.front()))
        emit m_services.notifier.noticed(
            tr("%L1 rows are identical, so all but one of them are dropped. Drop that one too for none to stay.")
                .arg(identical));
}

void RowActions::revert() {
    const auto rows = m_table.selectedRows();
    m_services.session.edit(
        [list = m_model.found()->list, rows](const CorrectedRows& current) {
            return current.without(renumbered(rows, list->rows(), current));
        },
        tr("Revert %1").arg(rowsInTitle(rows.size())));
}

void RowActions::copy(bool textsOnly) {
    // The window itself has to hand the text to whoever pastes it.
    constexpr std::size_t mostBytes = 10'000'000;
    m_background.cancel();
    m_background.run(
        [list = m_model.found()->list, rows = m_table.selectedRows(), textsOnly](const Watcher&) {
            const auto text = RowExport(*list, rows).clipboardText(textsOnly, mostBytes);
            if (!text)
                throw InputError({.cause = "These rows are more than the 10 MB that can be copied",
                                  .remedy = "Select fewer, or use Export Rows"});
            return toQt(*text);
        },
        [](const QString& text) { QGuiApplication::clipboard()->setText(text); });
}

void RowActions::exportShown() {
    const auto found = m_model.found();
    const auto name = found->list->rows().files()->dataset().settings.train.stem().string() + "-rows.csv";
    const auto file =
        m_services.exporter.askWhereToWrite(&m_table, tr("Export the Listed Rows"), name, tableFileFilters());
    if (file.empty()) return;
    m_services.exporter.write(file, [&] {
        return [found, file](const Watcher& watcher) {
            return RowExport(*found->list, found->shown).writeTo(file, watcher);
        };
    });
}

}
