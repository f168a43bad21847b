#include "app/commands.h"
#include "app/spool.h"
#include "core/base/files.h"
#include "core/curation/row_export.h"
#include "core/curation/row_query.h"
#include "core/train/planned_data.h"

#include <format>
#include <iostream>

namespace trainyard::app {
namespace {

void checkLabelsExist(const Strings& wanted, const CorrectedRows& rows) {
    const auto kind = rows.files()->answerKind();
    if (!wanted.empty() && kind != AnswerKind::Label && kind != AnswerKind::Labels)
        throw InputError({.cause = "These rows have no labels", .remedy = "Use --search in place of --label"});
    const auto& names = rows.labels().names;
    for (const auto& label : wanted)
        if (std::ranges::count(names, label) == 0)
            throw InputError({.cause = std::format("There is no label {}", inQuotes(label)),
                              .remedy = std::format("The nearest is {}", inQuotes(nearest(label, names)))});
}

std::size_t sortColumnNamed(const std::string& name, const RowList& list) {
    Strings names;
    for (const auto& column : list.columns()) names.push_back(column.heading.name);
    const auto found = std::ranges::find(names, name);
    if (found == names.end())
        throw InputError({.cause = std::format("There is no column {} to sort by", inQuotes(name)),
                          .remedy = "Use one of " + listOf(names, 20)});
    return found - names.begin();
}

void printRows(const RowExport& rows, const Options& options, Terminal& terminal) {
    Spool spool;
    const auto keep = [&](std::string_view text) {
        spool.write(options.json ? std::string(text) : printable(std::string(text)));
    };
    const auto writer = makeTableWriter(options.json ? TableFormat::Json : TableFormat::Csv, rows.columns(), keep);
    rows.writeTo(*writer, terminal.watcher());
    writer->finish();
    spool.copyTo(std::cout);
}

}

Reply rowsCommand(const Options& options, Terminal& terminal) {
    checkTableFormat(options.output, "rows");
    const auto config = configOf(options);
    const auto watcher = terminal.watcher();
    const auto rows = std::make_shared<const CorrectedRows>(readCorrectedRows(config, watcher));
    terminal.warn(rows->files()->dataset().warnings);
    checkLabelsExist(options.listing.query.labels, *rows);
    const RowList list(rows, std::make_shared<const RowCatalog>(catalogOf(*rows->files(), watcher)));
    auto query = options.listing.query;
    if (!options.listing.sortBy.empty()) query.sortColumn = sortColumnNamed(options.listing.sortBy, list);
    auto found = findRows(list, query, watcher);
    terminal.say(std::format("Found {} of {}", found.size(), countOf(list.size(), "row")));
    if (options.listing.most > 0) found.resize(std::min<std::size_t>(found.size(), options.listing.most));

    std::vector<MapPoint> map;
    if (options.listing.withMap) {
        RowEmbedder embedder(config);
        map = mapOfRows(*rows, embedder, config.seed, watcher);
    }
    const RowExport listed(list, found, options.listing.withMap ? &map : nullptr);
    if (options.output.empty()) {
        printRows(listed, options, terminal);
        return {};
    }
    terminal.warn(listed.writeTo(options.output, watcher));
    terminal.say(std::format("Wrote {} to {}", countOf(found.size(), "row"), options.output));
    return {options.json ? jsonText({{"output", resolvePath(options.output).string()}, {"rows", found.size()}}) : ""};
}

}
