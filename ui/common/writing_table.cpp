#include "ui/common/writing_table.h"

#include "ui/common/text.h"

namespace trainyard::ui {
namespace {

Cell referenceCell(const Writing& writing) {
    if (writing.references.empty()) return {};
    const auto likeness = [&](const std::string& reference) { return rougeL({"", writing.output, {reference}}); };
    auto cell = textCell(std::ranges::max(writing.references, {}, likeness));
    cell.tip = toQt(join(writing.references, "\n\n")).left(2000);
    return cell;
}

}

WritingTable::WritingTable(const char* name, const QString& title) : TableOf(name, title) { setProseColumns(3); }

void WritingTable::present(std::vector<Writing> writings) {
    setRows(std::move(writings),
            {{DataTable::tr("Source"), [](const Writing& each) { return textCell(each.source); }},
             {DataTable::tr("Output"), [](const Writing& each) { return textCell(each.output); }},
             {DataTable::tr("Nearest reference"), referenceCell},
             {DataTable::tr("ROUGE-L"), [](const Writing& each) { return numberCell(rougeL(each), 2); }},
             {DataTable::tr("Line"), [](const Writing& each) { return countCell(each.line); }}});
}

}
