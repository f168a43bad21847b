#include "core/base/files.h"
#include "core/config/config_file.h"
#include "core/data/correction_history.h"
#include "core/data/row_corrections.h"
#include "core/train/planned_data.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

#include <ranges>
#include <rapidcheck.h>

namespace trainyard::tests {
namespace {

std::shared_ptr<const FileRows> sixRowsIn(const Sandbox& sandbox, const Strings& assignments = {}) {
    sandbox.write("rows.csv", "text,label\none,a\ntwo,b\nthree,a\nsame,b\nsame,b\nsame,b\n");
    return readFileRows(
        loadConfig(sandbox.write("c.yaml", "data: {train: rows.csv, valid_fraction: 0}\nmodel: {base: scratch/tiny}\n"),
                   assignments));
}

CorrectionHistory::Edit appending(Correction entry) {
    return [entry = std::move(entry)](const CorrectedRows& rows) {
        auto all = rows.corrections();
        all.push_back(entry);
        return all;
    };
}

}

class CorrectionHistoryTest : public QObject {
    Q_OBJECT

private slots:
    // The model keeps every list whole, where the history keeps only what differs.
    void anyStepsLeaveTheListThatWholeCopiesGive() {
        const Sandbox sandbox;
        const auto files = sixRowsIn(sandbox);
        const auto holds = [&](const std::vector<std::uint8_t>& moves) {
            files->save({});
            CorrectionHistory history;
            history.open(files);
            std::vector<Corrections> lists(1);
            std::size_t now = 0;
            for (const auto move : moves | std::views::take(12)) {
                auto next = lists[now];
                if (move % 5 == 0) {
                    history.undo();
                    now -= now > 0 ? 1 : 0;
                } else if (move % 5 == 1) {
                    history.redo();
                    now += now + 1 < lists.size() ? 1 : 0;
                } else {
                    if (move % 5 == 2 && !next.empty())
                        next.erase(next.begin() + move % std::ssize(next));
                    else
                        next.push_back(Correction::confirm(files->key(move % 4)));
                    history.change([&](const CorrectedRows&) { return next; }, "Step");
                    lists.resize(++now);
                    lists.push_back(next);
                }
                RC_ASSERT(history.rows()->corrections() == lists[now]);
                RC_ASSERT(readCorrections(files->correctionsFile()) == lists[now]);
                RC_ASSERT(history.undoTitle().has_value() == (now > 0));
                RC_ASSERT(history.redoTitle().has_value() == (now + 1 < lists.size()));
            }
        };
        QVERIFY(rc::check(holds));
    }

    void anotherProgramsEntriesAreKept() {
        const Sandbox sandbox;
        const auto files = sixRowsIn(sandbox);
        CorrectionHistory history;
        history.open(files);
        history.change(appending(Correction::drop(files->key(0))), "Drop");
        files->save({Correction::drop(files->key(0)), Correction::relabel(files->key(1), {"a"})});
        history.change(appending(Correction::confirm(files->key(2))), "Confirm");
        QCOMPARE(readCorrections(files->correctionsFile()).size(), 3U);
        history.undo();
        history.undo();
        QCOMPARE(readCorrections(files->correctionsFile()).size(), 2U);
    }

    void stepsSurviveReadingTheDataAgain() {
        const Sandbox sandbox;
        CorrectionHistory history;
        history.open(sixRowsIn(sandbox));
        history.change(appending(Correction::rename("a", "c")), "Rename");
        history.open(sixRowsIn(sandbox, {"seed=7"}));
        QCOMPARE(history.undoTitle().value_or(""), "Rename");
        history.undo();
        QCOMPARE(history.rows()->labels().names, (Strings{"a", "b"}));
    }

    void aChangeThatCannotBeSavedIsNotMade() {
        const Sandbox sandbox;
        const auto files = sixRowsIn(sandbox, {"data.corrections=none"});
        CorrectionHistory history;
        history.open(files);
        VERIFY_HAS(errorOf([&] { history.change(appending(Correction::drop(files->key(0))), "Drop"); }), "none");
        QVERIFY(!history.rows()->isDropped(0));
        QVERIFY(!history.undoTitle());
    }

    void aDamagedFileIsNeverWrittenOver() {
        const Sandbox sandbox;
        const auto files = sixRowsIn(sandbox);
        CorrectionHistory history;
        history.open(files);
        writeFile(files->correctionsFile(), "{half an edit\n");
        VERIFY_HAS(errorOf([&] { history.change(appending(Correction::drop(files->key(0))), "Drop"); }),
                   "corrections.jsonl:1");
        QCOMPARE(readFile(files->correctionsFile()), "{half an edit\n");
    }

    void droppingOneOfIdenticalRowsLeavesOne() {
        const Sandbox sandbox;
        const auto files = sixRowsIn(sandbox);
        const CorrectedRows rows(files, {});
        const auto left = [&](const std::vector<std::size_t>& picked) {
            return CorrectedRows(files, dropsOfRows(rows, picked)).rowsOf(RowSplit::Train).size();
        };
        QCOMPARE(left({0, 1}), 4U);
        QCOMPARE(left({4}), 4U);
        QCOMPARE(left({3, 4, 5}), 3U);
        QCOMPARE(relabelsOfRows(rows, {0, 1, 3, 4, 5}, {"a"}).size(), 2U);
    }
};

TRAINYARD_SUITE(CorrectionHistoryTest)

}

#include "correction_history_test.moc"
