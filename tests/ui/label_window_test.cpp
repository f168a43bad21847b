#include "core/base/files.h"
#include "core/data/corrections.h"
#include "tests/support/labeller.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/support_tickets.h"
#include "ui/pages/data/label_setup.h"

namespace trainyard::tests {

class LabelWindowTest : public QObject {
    Q_OBJECT

    static void labelRows(Labeller& user, int count, int labels) {
        for (int row = 0; row < count; ++row) {
            EVENTUALLY(!user.rowShown("label").empty());
            user.chooseLabel("label", trueLabelOfTicket(user.rowShown("label"), labels));
        }
    }

    static void openUnlabelled(Labeller& user, const std::filesystem::path& file) {
        user.willImport(file);
        user.press(Qt::Key_N, Qt::ControlModifier);
        EVENTUALLY(user.isOn("data") && user.shows("labelNames"));
        user.goTo("experiment");
        user.type("model.base", "scratch/tiny\r");
        user.goTo("data");
    }

    static void openBesideData(Labeller& user, const std::filesystem::path& pool) {
        user.goTo("data");
        user.clickDataTab("Label");
        EVENTUALLY(user.shows("choosePoolButton"));
        user.willImport(pool);
        user.click("choosePoolButton");
        EVENTUALLY(!user.rowShown("label").empty());
    }

    static std::filesystem::path configOn(const Sandbox& sandbox, const std::string& rows,
                                          const std::string& more = "") {
        sandbox.write("rows.csv", rows + '\n');
        return sandbox.write("c.yaml", "model: {base: scratch/tiny}\ndata: {train: rows.csv, text: text, label: label" +
                                           more + "}\n");
    }

    static std::size_t linesIn(const std::filesystem::path& file) {
        return std::filesystem::exists(file) ? std::ranges::count(readFile(file), '\n') : 0;
    }

private slots:
    void namesAloneLeadToATrainedModel() {
        const Sandbox sandbox;
        const auto pool = sandbox.write("inbox.csv", unlabelledTickets(0, 90, 3));
        const auto labelled = sandbox / "inbox.labelled.jsonl";
        {
            Labeller user;
            openUnlabelled(user, pool);
            user.typeKeys("card_lost");
            user.press(Qt::Key_F5);
            EVENTUALLY(user.banner("labelBanner").contains("at least two labels"));
            user.typeKeys("\rtransfer_late\rrefund_blocked");
            user.press(Qt::Key_F5);
            EVENTUALLY(!user.rowShown("label").empty());
            user.click("trainOnLabelsButton");
            VERIFY_HAS(user.banner("labelBanner"), "Training needs rows");
            labelRows(user, 13, 3);
            user.press(Qt::Key_Z, Qt::ControlModifier);
            VERIFY_HAS(user.text("labelStatus"), "12 labelled");
        }
        QCOMPARE(linesIn(labelled), 12);

        Labeller user;
        openUnlabelled(user, pool);
        user.press(Qt::Key_F5);
        labelRows(user, 18, 3);
        VERIFY_HAS(user.text("labelStatus"), "30 labelled  ·  60 left");
        user.click("trainOnLabelsButton");
        EVENTUALLY(user.isOn("experiment") && user.rows("labelCounts") == 3);
        const ui::LabelledFile file(labelled);
        std::set<std::string> texts;
        for (const auto& row : file.earlierRows()) {
            QCOMPARE(row.labels, Strings{trueLabelOfTicket(row.texts.at(0), 3)});
            texts.insert(row.texts.at(0));
        }
        QCOMPARE(texts.size(), 30);
        user.type("train.epochs", "1\r");
        user.click("trainButton");
        EVENTUALLY(user.sees("Finished"));

        // The file is now the user's data, so further labels are corrections of it.
        user.goTo("data");
        EVENTUALLY(user.shows("startLabellingButton") && user.text("poolName") == "inbox.csv");
        user.press(Qt::Key_F5);
        labelRows(user, 2, 3);
        EVENTUALLY(readCorrections(correctionsFileBeside(labelled)).size() == 2);
        QCOMPARE(linesIn(labelled), 30);
        QCOMPARE(readFile(pool), unlabelledTickets(0, 90, 3));
    }

    void aFailedSaveIsMadeGoodByTheNextLabel() {
        const Sandbox sandbox;
        const auto labelled = sandbox / "inbox.labelled.jsonl";
        Labeller user;
        openUnlabelled(user, sandbox.write("inbox.csv", unlabelledTickets(0, 30, 3)));
        user.typeKeys("card_lost\rtransfer_late\rrefund_blocked");
        user.press(Qt::Key_F5);
        EVENTUALLY(!user.rowShown("label").empty());
        std::filesystem::create_directory(labelled);
        labelRows(user, 1, 3);
        EVENTUALLY(user.banner("labelBanner").contains("not saved"));
        std::filesystem::remove(labelled);
        labelRows(user, 1, 3);
        EVENTUALLY(user.banner("labelBanner").isEmpty());
        QCOMPARE(linesIn(labelled), 2);
    }

    void savingKeepsWhatAnotherProgramWrote() {
        const Sandbox sandbox;
        const auto line = [](const std::string& text) { return "{\"text\":\"" + text + "\",\"label\":\"a\"}\n"; };
        const auto file = sandbox.write("inbox.labelled.jsonl", line("old"));
        const ui::LabelledFile labelled(file);
        labelled.save({{{"one"}, {"a"}}, {{"undone"}, {"a"}}}, false);
        sandbox.write("inbox.labelled.jsonl", line("mended") + line("one") + line("undone") + line("theirs"));
        labelled.save({{{"one"}, {"a"}}, {{"two"}, {"a"}}}, false);
        QCOMPARE(readFile(file), line("mended") + line("theirs") + line("one") + line("two"));
    }

    void skipUndoRedoAndANewLabel() {
        const Sandbox sandbox;
        Labeller user(configOn(sandbox, labelledTickets(77 * 3, 77, 0)));
        openBesideData(user, sandbox.write("more.csv", unlabelledTickets(770, 40, 77)));
        const auto saved = [&] { return readCorrections(correctionsFileBeside(sandbox / "rows.csv")); };
        const auto first = user.rowShown("label");
        user.press(Qt::Key_Space);
        QVERIFY(user.rowShown("label") != first);
        user.press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(user.rowShown("label"), first);

        user.typeKeys("=spam");
        user.press(Qt::Key_Return, Qt::ShiftModifier);
        const auto second = user.rowShown("label");
        user.typeKeys("=sp\r");
        const Corrections both{Correction::add({first}, {"=spam"}), Correction::add({second}, {"=spam"})};
        EVENTUALLY(saved() == both && user.text("correctionsSummary").contains("2 "));
        user.click("undoCorrectionButton");
        EVENTUALLY(user.rowShown("label") == second && user.text("labelStatus").startsWith("1 labelled"));
        user.click("redoCorrectionButton");
        EVENTUALLY(user.text("labelStatus").startsWith("2 labelled  ·  38 left"));
        QVERIFY(user.rowShown("label") != second);
        QCOMPARE(saved(), both);
    }

    void rowsOfTheDataAreNotOfferedAndTheRestRunOut() {
        const Sandbox sandbox;
        sandbox.write("test.csv", "id,text,label\n1," + ticketText(60, 3) + ',' + ticketLabel(0) + '\n');
        Labeller user(configOn(sandbox, labelledTickets(60, 3, 0), ", test: test.csv"));
        openBesideData(user, sandbox.write("more.csv", unlabelledTickets(0, 63, 3)));
        QCOMPARE(user.text("labelStatus"), "0 labelled  ·  2 left");
        labelRows(user, 2, 3);
        user.typeKeys("1\r");
        EVENTUALLY(user.text("correctionsSummary").contains("2 "));
        std::set<std::string> texts;
        for (const auto& each : readCorrections(correctionsFileBeside(sandbox / "rows.csv")))
            texts.insert(each.row.texts.at(0));
        QCOMPARE(texts, (std::set{ticketText(61, 3), ticketText(62, 3)}));
    }

    void partlyLabelledFileOffersItsOwnRows() {
        const Sandbox sandbox;
        Labeller user(configOn(sandbox, labelledTickets(60, 3, 0) + "\n60," + ticketText(60, 3) + ','));
        user.goTo("data");
        user.clickDataTab("Label");
        EVENTUALLY(user.shows("poolName") && user.text("poolName") == "rows.csv");
        user.click("startLabellingButton");
        EVENTUALLY(user.rowShown("label") == ticketText(60, 3));
    }

    void labelledFileKeepsEarlierLinesAndRefusesOtherContents() {
        const Sandbox sandbox;
        const auto file = sandbox.write("a.jsonl", "{\"text\": \"one\", \"label\": [\"a\"], \"id\": 7}");
        const ui::LabelledFile labelled(file);
        QCOMPARE(labelled.isMultiLabel(), std::optional(true));
        labelled.save({{.texts = {"=two\nlines", "pair"}}}, true);
        QCOMPARE(readFile(file), "{\"text\": \"one\", \"label\": [\"a\"], \"id\": 7}\n"
                                 "{\"text\":\"=two\\nlines\",\"text_pair\":\"pair\",\"label\":[]}\n");
        VERIFY_HAS(errorOf([&] { ui::LabelledFile(sandbox.write("b.jsonl", "\n{\"text\": \"no label\"}\n")); }),
                   "b.jsonl:2: This is not a JSON object with a text and a label");
    }

    void namesComeOnLinesOrBetweenCommas() {
        QCOMPARE(ui::labelNamesIn("bus, tram,, bus\n"), (Strings{"bus", "tram"}));
        QCOMPARE(ui::labelNamesIn(" food, drink \r\n\nother"), (Strings{"food, drink", "other"}));
    }
};

TRAINYARD_SUITE(LabelWindowTest)

}

#include "label_window_test.moc"
