#include "core/curation/labelling_session.h"
#include "tests/support/suite.h"
#include "tests/support/support_tickets.h"

#include <set>

namespace trainyard::tests {

class LabellingTest : public QObject {
    Q_OBJECT

    using RowSet = std::set<std::int64_t>;
    static constexpr int labelCount = 7;

    static std::shared_ptr<RowEmbedder> wordsOnly() {
        return std::make_shared<RowEmbedder>(Config{.model = {.base = "scratch/tiny"}});
    }

    static LabelSet ticketLabels(int count = labelCount) {
        LabelSet labels;
        for (int label = 0; label < count; ++label) labels.names.push_back(ticketLabel(label));
        return labels;
    }

    static LabelSet numberedLabels() { return {.names = {"0", "1", "2", "3", "4", "5", "6"}}; }

    static Examples tickets(int first, int count) {
        Examples rows;
        rows.reserve(count);
        for (int row = first; row < first + count; ++row)
            rows.push_back({.text = ticketText(row, labelCount), .labels = {row % labelCount}});
        return rows;
    }

    // Of 70 rows that no session has in its pool.
    static std::int64_t rightGuesses(LabellingSession& session) {
        const auto rows = tickets(7000, 70);
        session.refit();
        return std::ranges::count_if(
            session.predict(rows), [&](const Suggestion& guess) { return guess.suggested == rows[guess.row].labels; });
    }

    static RowSet rowsIn(const std::vector<Suggestion>& suggestions) {
        RowSet rows;
        for (const auto& suggestion : suggestions) rows.insert(suggestion.row);
        return rows;
    }

private slots:
    void startsFromTheLabelsNames() {
        LabellingSession session(wordsOnly(), ticketLabels(), {}, tickets(0, 70), 1);
        QCOMPARE(rightGuesses(session), 70);
        QVERIFY(session.warnings().empty());
    }

    void learnsFromAnswersAndForgetsThem() {
        const auto pool = tickets(0, 140);
        LabellingSession session(wordsOnly(), numberedLabels(), {}, pool, 1);
        VERIFY_HAS(QString::fromStdString(join(session.warnings(), "|")), "names say little");
        QCOMPARE_LT(rightGuesses(session), 40);
        RowSet answered;
        for (int turn = 0; turn < 21; ++turn) {
            const auto row = session.next(1).at(0).row;
            session.answer(row, pool[row].labels);
            answered.insert(row);
        }
        QCOMPARE(session.rowsAnswered(), 21);
        QCOMPARE(rightGuesses(session), 70);
        for (const auto row : answered) session.reopen(row);
        QCOMPARE(session.rowsLeft(), 140);
        QCOMPARE_LT(rightGuesses(session), 40);
    }

    // It is 3 of the 183 rows in the pool.
    void findsTheKindOfRowThatHasNoLabelYet() {
        Examples labelled;
        Examples pool;
        for (const auto& row : tickets(0, 280)) {
            const bool isRare = row.labels.front() == 6;
            if (!isRare && labelled.size() < 60)
                labelled.push_back(row);
            else if (!isRare || labelled.size() < 24)
                pool.push_back(row);
        }
        LabellingSession session(wordsOnly(), numberedLabels(), labelled, pool, 1);
        QCOMPARE(pool.at(session.next(1).at(0).row).labels, std::vector{6});
    }

    // The layer is sure of the first 40 rows. Three like rows and two others hang in the balance.
    void picksOneOfEachGroupOfUnsureRows() {
        Vectors pool{.width = 3};
        for (int row = 0; row < 40; ++row) pool.append(std::vector{row % 2 == 0 ? 1.0F : -1.0F, 0.0F, 0.0F});
        for (const float tilt : {0.0F, 0.1F, 0.2F}) pool.append(std::vector{0.0F, 1.0F, tilt});
        for (const float tilt : {0.0F, -0.3F}) pool.append(std::vector{0.01F, tilt, -1.0F});
        const LinearLayer layer{.weight = {9, 0, 0, -9, 0, 0}, .bias = {0, 0}};
        const auto chosen = chooseRows(pool, std::vector<bool>(45), {.width = 3}, layer, {}, 2, {});
        QCOMPARE(std::ssize(chosen), 2);
        QCOMPARE_GE(std::min(chosen[0].row, chosen[1].row), 40);
        QVERIFY((chosen[0].row < 43) != (chosen[1].row < 43));
    }

    void offersEachOpenTextOnce() {
        auto pool = tickets(0, 8);
        pool.push_back({.text = " " + pool[7].text});
        pool.push_back({.text = " "});
        LabellingSession session(wordsOnly(), ticketLabels(), {pool[0]}, pool, 1, {}, {pool[1]});
        VERIFY_HAS(QString::fromStdString(join(session.warnings(), "|")), "Left out 2 rows");
        QCOMPARE(rowsIn(session.next(100)), (RowSet{2, 3, 4, 5, 6, 7}));
        session.answer(2, {2});
        session.answer(3, {3});
        session.skip(3);
        QCOMPARE(session.rowsAnswered(), 1);
        QCOMPARE(rowsIn(session.next(100)), (RowSet{4, 5, 6, 7}));
        for (const int row : {4, 5, 6, 7}) session.skip(row);
        QVERIFY(session.next(1).empty());
        session.reopen(3);
        QCOMPARE(rowsIn(session.next(100)), RowSet{3});
    }

    void takesANewLabel() {
        LabellingSession session(wordsOnly(), ticketLabels(6), {}, tickets(0, 70), 1);
        QCOMPARE(rightGuesses(session), 60);
        QCOMPARE(session.addLabel(ticketLabel(2)), 2);
        QCOMPARE(session.addLabel(ticketLabel(6)), 6);
        QCOMPARE(rightGuesses(session), 70);
    }

    void suggestsSeveralLabels() {
        auto labels = ticketLabels();
        labels.multiLabel = true;
        auto labelled = tickets(0, 140);
        for (int row = 1; row < 140; row += labelCount) {
            labelled[row].text += " " + ticketText(4, labelCount);
            labelled[row].labels = {1, 4};
        }
        const Examples pool{{.text = ticketText(701, labelCount) + " " + ticketText(704, labelCount)}};
        LabellingSession session(wordsOnly(), labels, labelled, pool, 1);
        QCOMPARE(session.next(1).at(0).suggested, (std::vector{1, 4}));
    }

    void goesOnAfterAStoppedRefit() {
        const auto pool = tickets(0, 70);
        LabellingSession session(wordsOnly(), numberedLabels(), {}, pool, 1);
        for (int row = 0; row < 28; ++row) session.answer(row, pool[row].labels);
        std::stop_source source;
        source.request_stop();
        const Watcher stopped{.stop = source.get_token()};
        QVERIFY_THROWS_EXCEPTION(Stopped, session.next(1, stopped));
        QCOMPARE(rightGuesses(session), 70);
    }

    void refusesWhatItCannotLabel() {
        const auto start = [](const LabelSet& labels, const Examples& pool) {
            return LabellingSession(wordsOnly(), labels, tickets(0, 1), pool, 1);
        };
        const Examples pairs{{.text = "card", .pair = "lost"}};
        VERIFY_HAS(errorOf([&] { start(ticketLabels(1), tickets(1, 3)); }), "nothing to tell apart");
        VERIFY_HAS(errorOf([&] { start(ticketLabels(), pairs); }), "those to label have two");
    }
};

TRAINYARD_SUITE(LabellingTest)

}

#include "labelling_test.moc"
