#include "ui/pages/shared/repeats_table.h"

#include "core/compare/score_columns.h"
#include "ui/common/text.h"

#include <cmath>

namespace trainyard::ui {
namespace {

Cell spreadCell(const Repeats& repeats, const std::string& score) {
    auto cell = numberCell(valueOf(repeats.mean, score));
    if (cell.order.isValid()) cell.text += " ± " + numberCell(valueOf(repeats.deviation, score)).text;
    cell.tip = RepeatsTable::tr("The mean, and the standard deviation between the runs");
    return cell;
}

RepeatsTable::Columns repeatsColumns(const std::vector<Repeats>& all) {
    RepeatsTable::Columns columns{
        {RepeatsTable::tr("Mean of"), [](const Repeats& each) { return textCell(each.name); }}};
    for (const auto& score : leadingScoresOf(all))
        columns.push_back({toQt(score), [score](const Repeats& each) { return spreadCell(each, score); }});
    columns.push_back({RepeatsTable::tr("Over"), [](const Repeats& each) {
                           return Cell{toQt(countOf(each.runs.size(), each.noun)),
                                       static_cast<double>(each.runs.size())};
                       }});
    return columns;
}

}

RepeatsTable::RepeatsTable(const char* name) : TableOf(name, tr("Mean and spread")) {
    setEmptyState(tr("Finished runs that differ only in their seed or fold get a mean and a spread here. "
                     "On Setup, choose Cross-Validate, or Sweep over the seed."));
    connect(this, &DataTable::activated, this, [this] {
        QStringList folders;
        for (const auto& repeats : selection())
            for (const auto& run : repeats.runs) folders << toQt(run.folder);
        emit runsWanted(folders);
    });
}

void RepeatsTable::present(std::shared_ptr<const Runs> runs) {
    m_background.cancel();
    m_background.run([runs = std::move(runs)](const Watcher&) { return repeatsAmong(*runs); },
                     [this](std::vector<Repeats>& all) {
                         const bool hasRows = !all.empty();
                         auto columns = repeatsColumns(all);
                         setWideColumn(static_cast<int>(columns.size()) - 1);  // so that the scores stay by the names
                         setRows(std::move(all), std::move(columns),
                                 [](const Repeats& each) { return toQt(each.runs.front().folder); });
                         emit presented(hasRows);
                     });
}

}
