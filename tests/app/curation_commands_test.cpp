#include "core/base/files.h"
#include "tests/support/process.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/support_tickets.h"

namespace trainyard::tests {

class CurationCommandsTest : public QObject {
    Q_OBJECT

    static Outcome withTinyModel(Strings arguments) {
        arguments.insert(arguments.end(), {"--set", "model.base=scratch/tiny"});
        return batch(arguments);
    }

    static std::string stringAt(const Json& row, const char* key) { return row.at(key).get<std::string>(); }

private slots:
    void auditListsTheFlippedRowsFirst() {
        const Sandbox sandbox;
        const auto tickets = labelledTickets(140, 7, 3);
        const auto file = sandbox.write("d.csv", tickets);
        const auto rows = withTinyModel({"audit", file, "--json", "--output", sandbox / "audit.csv"}).json();
        QCOMPARE(std::ssize(rows), 140);
        std::set<int> lines;
        for (int place = 0; place < 3; ++place) {
            const auto& row = rows.at(place);
            const int number = row.at("line").get<int>() - 2;
            lines.insert(number + 2);
            QCOMPARE(stringAt(row, "text"), ticketText(number, 7));
            QCOMPARE(stringAt(row, "label"), ticketLabel((number + 1) % 7));
            QCOMPARE(stringAt(row, "suggested"), ticketLabel(number % 7));
            QCOMPARE_GT(row.at("score").get<double>(), 0.5);
        }
        QCOMPARE(lines, (std::set{2, 15, 28}));
        QVERIFY(!rows.at(3).at("suspect").get<bool>());
        VERIFY_HAS(QString::fromStdString(readFile(sandbox / "audit.csv")), "line,text,label,suggested,score,suspect");
        QCOMPARE(readFile(file), tickets);

        const auto shown = withTinyModel({"audit", file});
        VERIFY_HAS(shown.err, "Suspect: 3 of 140 rows");
        QCOMPARE(shown.out.count('\n'), 4);
    }

    void auditKeepsTextAsText() {
        const Sandbox sandbox;
        const auto file = sandbox.write("d.csv", labelledTickets(70, 7, 0) + "\n9,=card lost \x1b[2J,transfer_late");
        const auto shown = withTinyModel({"audit", file});
        VERIFY_HAS(shown.out, "=card lost");
        QVERIFY(!shown.out.contains(QChar(0x1b)));
        QCOMPARE(withTinyModel({"audit", file, "--rows", "1", "--output", sandbox / "audit.csv"}).code, 0);
        VERIFY_HAS(QString::fromStdString(readFile(sandbox / "audit.csv")), "'=card lost");
    }

    void suggestStartsFromNamesOrFromLabelledRows() {
        const Sandbox sandbox;
        const auto pool = sandbox.write("pool.csv", unlabelledTickets(20, 60, 2));
        const auto labelled = sandbox.write("d.csv", labelledTickets(30, 2, 0));
        const auto named =
            withTinyModel({"suggest", "--labels", "card_lost, transfer_late", "--data", pool, "--rows", "5", "--json"});
        const auto taught = withTinyModel({"suggest", labelled, "--data", pool, "--rows", "99", "--json"});
        QCOMPARE(std::ssize(named.json()), 5);
        QCOMPARE(std::ssize(taught.json()), 50);
        VERIFY_HAS(taught.err, "Left out 10 rows");
        for (const auto& rows : {named.json(), taught.json()}) {
            for (const auto& row : rows) {
                const int number = row.at("line").get<int>() + 18;
                QCOMPARE(stringAt(row, "text"), ticketText(number, 2));
                QCOMPARE(stringAt(row, "suggested"), ticketLabel(number % 2));
            }
        }
    }

    void suggestGoesByTheModelsPredictions() {
        const Sandbox sandbox;
        const auto run = sandbox.train("run", {"train.epochs=10", "checkpoint.monitor=valid_loss"}).folder;
        std::string texts = "text\nthe slow road wheels number 0\n";
        for (int row = 500; row < 520; ++row) texts += std::format("our water deck number {}\n", row);
        const auto pool = sandbox.write("pool.csv", texts + "road wire deck\n");
        const auto predicted = batch({"predict", run, "--data", pool, "--json"}).json();
        const auto rows = batch({"suggest", run, "--data", pool, "--rows", "99", "--json"}).json();
        QCOMPARE(std::ssize(rows), 21);
        for (const auto& row : rows) {
            const auto& own = predicted.at(row.at("line").get<std::size_t>() - 2);
            QCOMPARE(stringAt(row, "suggested"), stringAt(own, "label"));
            VERIFY_NEAR(row.at("confidence").get<double>(),
                        own.at("probabilities").at(stringAt(own, "label")).get<double>(), 1e-4);
        }
        const auto first = batch({"suggest", run, "--data", pool, "--rows", "1"});
        VERIFY_HAS(first.out, "road wire deck");

        const auto known = batch({"suggest", run, "--data", sandbox / "train.csv", "--rows", "3", "--json"});
        QCOMPARE(std::ssize(known.json()), 3);
        VERIFY_HAS(known.err, "has a label for every row");
    }

    void refuses_data() {
        for (const char* name : {"arguments", "message"}) QTest::addColumn<QString>(name);
        QTest::newRow("the list over the data") << "audit @d.csv --output @d.csv" << "would overwrite the data";
        QTest::newRow("the list over the corrections")
            << "audit @d.csv --output @d.csv.corrections.jsonl" << "is for corrections";
        QTest::newRow("the list over the pool")
            << "suggest @d.csv --data @pool.csv --output @pool.csv" << "would overwrite the data";
        QTest::newRow("a task with no labels") << "audit @d.csv --set task=generation" << "generation has neither";
        QTest::newRow("one name") << "suggest --labels card --data @pool.csv" << "two labels or more";
    }

    void refuses() {
        QFETCH(QString, arguments);
        QFETCH(QString, message);
        const Sandbox sandbox;
        sandbox.write("d.csv", labelledTickets(30, 2, 0));
        sandbox.write("pool.csv", unlabelledTickets(30, 9, 2));
        auto words = split(arguments.toStdString(), " ");
        for (auto& word : words) word = replaced(word, "@", (sandbox / "").string());
        const auto outcome = withTinyModel(words);
        QCOMPARE(outcome.code, 2);
        VERIFY_HAS(outcome.err, message);
        QCOMPARE(readFile(sandbox / "d.csv"), labelledTickets(30, 2, 0));
        QCOMPARE(readFile(sandbox / "pool.csv"), unlabelledTickets(30, 9, 2));
    }
};

TRAINYARD_SUITE(CurationCommandsTest)

}

#include "curation_commands_test.moc"
