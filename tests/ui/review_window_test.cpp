#include "core/base/files.h"
#include "core/data/corrections.h"
#include "tests/support/labeller.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/support_tickets.h"

#include <QLabel>
#include <QLineEdit>

namespace trainyard::tests {

class ReviewWindowTest : public QObject {
    Q_OBJECT

    using Action = Correction::Action;

    static std::filesystem::path configOn(const Sandbox& sandbox, const std::string& rows,
                                          const std::string& more = "") {
        sandbox.write("rows.csv", rows + '\n');
        return sandbox.write("c.yaml", "model: {base: scratch/tiny}\ntrain: {epochs: 1, threads: 1}\n"
                                       "data: {train: rows.csv, text: text, label: label" +
                                           more + "}\n");
    }
    static Corrections saved(const Sandbox& sandbox) {
        return readCorrections(correctionsFileBeside(sandbox / "rows.csv"));
    }
    static QString decision(const Labeller& user, int row) { return user.cell("reviewRows", row, "Your decision"); }
    static void audit(Labeller& user) {
        user.goTo("data");
        user.clickDataTab("Review");
        EVENTUALLY(user.shows("auditButton"));
        user.press(Qt::Key_Return);
        EVENTUALLY(!user.rowShown("review").empty());
    }

private slots:
    void eachKeyDecidesARowAndUndoGoesBackToIt() {
        const Sandbox sandbox;
        const auto rows = labelledTickets(77 * 8, 77, 6);
        Labeller user(configOn(sandbox, rows));
        audit(user);
        std::vector<std::string> texts;
        for (const auto* keys : {"\r", " ", "mort exp\r", "\x7f"}) {
            texts.push_back(user.rowShown("review"));
            *keys == '\x7f' ? user.press(Qt::Key_Delete) : user.typeKeys(keys);
        }
        EVENTUALLY(decision(user, 3) == "Dropped");
        const auto truth = trueLabelOfTicket(texts[0], 77);
        QCOMPARE(decision(user, 0), "Accepted");
        QCOMPARE(decision(user, 1), "Kept");
        auto corrections = saved(sandbox);
        QCOMPARE(corrections.size(), 4);
        for (std::size_t i = 0; i < 4; ++i) {
            QCOMPARE(corrections[i].row.texts, Strings{texts[i]});
            QCOMPARE(corrections[i].action,
                     (std::array{Action::Relabel, Action::Confirm, Action::Relabel, Action::Drop}[i]));
        }
        QCOMPARE(corrections[0].to, Strings{truth});
        QCOMPARE(corrections[2].to, Strings{"mortgage_expired"});

        user.press(Qt::Key_Z, Qt::ControlModifier);
        user.press(Qt::Key_Z, Qt::ControlModifier);
        EVENTUALLY(user.rowShown("review") == texts[2] && decision(user, 2).isEmpty() && decision(user, 3).isEmpty());
        QCOMPARE(saved(sandbox).size(), 2);
        user.press(Qt::Key_Z, Qt::ControlModifier | Qt::ShiftModifier);
        EVENTUALLY(decision(user, 2) == "→ mortgage_expired");
        QCOMPARE(user.rowShown("review"), texts[3]);

        // Keeping a row that was relabelled gives it the file's label again.
        user.selectRow("reviewRows", 1);
        user.press(Qt::Key_Up);
        QCOMPARE(user.rowShown("review"), texts[0]);
        user.press(Qt::Key_Space);
        EVENTUALLY(decision(user, 0) == "Kept");
        QCOMPARE(user.rowShown("review"), texts[3]);

        user.press(Qt::Key_F5);
        EVENTUALLY(user.rows("reviewRows") == 77 * 8 - 3);
        QCOMPARE(readFile(sandbox / "rows.csv"), rows + '\n');
    }

    void newLabelIsOfferedForTheVeryNextRow() {
        const Sandbox sandbox;
        Labeller user(configOn(sandbox, labelledTickets(140, 7, 3)));
        audit(user);
        user.typeKeys("spam");
        user.press(Qt::Key_Return, Qt::ShiftModifier);
        user.typeKeys("spa\r");
        EVENTUALLY(decision(user, 0) == "→ spam" && decision(user, 1) == "→ spam");
    }

    void undoOnTheRowShownBringsBackItsSuggestion() {
        const Sandbox sandbox;
        Labeller user(configOn(sandbox, labelledTickets(140, 7, 3)));
        audit(user);
        const auto truth = trueLabelOfTicket(user.rowShown("review"), 7);
        user.chooseLabel("review", ticketLabel(3));
        EVENTUALLY(decision(user, 0) == "→ wallet_doubled");
        user.press(Qt::Key_Up);
        user.press(Qt::Key_Z, Qt::ControlModifier);
        EVENTUALLY(decision(user, 0).isEmpty());
        user.press(Qt::Key_Return);
        EVENTUALLY(!decision(user, 0).isEmpty());
        QCOMPARE(saved(sandbox).at(0).to, Strings{truth});
    }

    void statusSaysWhenTheErrorsRunOut() {
        const Sandbox sandbox;
        Labeller user(configOn(sandbox, labelledTickets(420, 7, 30)));
        audit(user);
        user.typeKeys("\r\r\r" + QString(17, ' '));
        EVENTUALLY(
            user.text("reviewStatus").endsWith("20 decided  ·  10 suspect to go  ·  you changed 3 of the last 20"));
        user.typeKeys("  ");
        EVENTUALLY(user.text("reviewStatus").endsWith("1 of the last 20, so this is a good place to stop"));
    }

    void identicalRowsAreOneDecision() {
        const Sandbox sandbox;
        const auto twice = std::format("\n9,{},{}", ticketText(700, 7), ticketLabel(3));
        Labeller user(configOn(sandbox, labelledTickets(140, 7, 0) + twice + twice));
        audit(user);
        QCOMPARE(user.rowShown("review"), ticketText(700, 7));
        VERIFY_HAS(user.text("reviewFacts"), "2 identical rows");
        QCOMPARE(user.rows("reviewRows"), 141);
        user.chooseLabel("review", ticketLabel(0));
        EVENTUALLY(user.text("correctionsSummary").contains("2 rows relabelled"));
    }

    void mergingLabelsRanksTheRowsAgain() {
        const Sandbox sandbox;
        auto rows = labelledTickets(140, 7, 0);
        for (int row = 700; row < 721; row += 7) rows += std::format("\n9,{},Lost card", ticketText(row, 7));
        Labeller user(configOn(sandbox, rows));
        audit(user);
        QCOMPARE(user.cell("reviewRows", 0, "Label"), "Lost card");
        user.willDo([](QDialog& dialog) {
            auto* name = dialog.findChild<QLineEdit*>("newLabelName");
            name->selectAll();
            QTest::keyClicks(name, "card_lost\r");
        });
        user.press(Qt::Key_F2);
        EVENTUALLY(user.shows("reviewStatus") && user.text("reviewStatus").contains("None is suspect"));
        QCOMPARE(saved(sandbox), Corrections{Correction::rename("Lost card", "card_lost")});
        QCOMPARE(user.rows("reviewChoices"), 7);
    }

    void refusedDecisionGoesBackToItsRow() {
        const Sandbox sandbox;
        Labeller user(configOn(sandbox, labelledTickets(140, 7, 3), ", corrections: none"));
        audit(user);
        const auto first = user.rowShown("review");
        user.press(Qt::Key_Return);
        EVENTUALLY(!user.banner().isEmpty() && user.rowShown("review") == first);
        QCOMPARE(decision(user, 0), "");
        QVERIFY(saved(sandbox).empty());
    }

    void wrongScoreIsTypedOver() {
        const Sandbox sandbox;
        std::string rows = "text,label";
        for (int row = 0; row < 140; ++row)
            rows += std::format("\n{},{}", ticketText(row, 7), row == 70 ? 9.5 : row % 7 + 0.5);
        const auto config = configOn(sandbox, rows);
        Labeller user(sandbox.write("c.yaml", readFile(config) + "task: regression\n"));
        audit(user);
        QCOMPARE(user.rowShown("review"), ticketText(70, 7));
        user.typeKeys("0.5\r");
        EVENTUALLY(decision(user, 0) == "→ 0.5");
    }

    void rowWithSeveralLabelsLosesOne() {
        const Sandbox sandbox;
        std::string rows = "text,label";
        for (int row = 0; row < 160; ++row)
            rows += std::format("\n{},{}{}", ticketText(row, 4), ticketLabel(row % 4),
                                row % 4 == 1 || row == 80 ? ";slow" : "");
        Labeller user(configOn(sandbox, rows, ", label_separator: ';'"));
        audit(user);
        QCOMPARE(user.rowShown("review"), ticketText(80, 4));
        user.press(Qt::Key_Return);
        EVENTUALLY(decision(user, 0) == "Accepted");
        QCOMPARE(saved(sandbox).at(0).to, Strings{"card_lost"});
    }

    void modelPageLeadsToTheDataOfItsRun() {
        const Sandbox sandbox;
        Labeller user(sandbox.train("runs/first", {"train.epochs=1"}).folder);
        EVENTUALLY(user.rows("checkpoints") > 0);
        user.click("loadButton");
        EVENTUALLY(user.shows("reviewMistakesButton"));
        user.click("reviewMistakesButton");
        EVENTUALLY(user.isOn("data") && user.rows("reviewRows") == 40);
    }

    void textsThatAreWrittenCannotBeAuditedOrSuggested() {
        const Sandbox sandbox;
        const Labeller user(sandbox.pairsConfigFile());
        user.goTo("data");
        user.clickDataTab("Review");
        EVENTUALLY(user.text("reviewPromptText").contains("Only rows with labels or a score"));
        QVERIFY(!user.shows("auditButton"));
        VERIFY_HAS(user.text("labelPromptText"), "one label or several");
    }

    void markupStaysText() {
        const Sandbox sandbox;
        const auto rows =
            replaced(replaced(labelledTickets(140, 7, 1), "hello", "<b>hello</b>"), "transfer_late", "<i>a&b</i>");
        Labeller user(configOn(sandbox, rows));
        audit(user);
        QVERIFY(user.rowShown("review").starts_with("<b>hello</b> card"));
        VERIFY_HAS(user.text("reviewFacts"), "has <i>a&b</i>");
        QCOMPARE(user.find<QLabel>("reviewFacts").textFormat(), Qt::PlainText);
        VERIFY_HAS(user.find<QTableView>("reviewRows").model()->index(0, 0).data(Qt::ToolTipRole).toString(),
                   "&lt;b&gt;hello");
    }
};

TRAINYARD_SUITE(ReviewWindowTest)

}

#include "review_window_test.moc"
