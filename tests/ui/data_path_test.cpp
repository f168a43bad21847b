#include "core/base/files.h"
#include "core/data/corrections.h"
#include "core/train/run_corrections.h"
#include "tests/support/labeller.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/support_tickets.h"
#include "tests/support/workbook_file.h"
#include "ui/services/recent_work.h"

namespace trainyard::tests {

// From a workbook with wrong labels to predictions, with only the mouse and the keyboard.
class DataPathTest : public QObject {
    Q_OBJECT

    static constexpr int rowCount = 2000;
    static constexpr int labelCount = 77;
    static constexpr int flipCount = 60;

    // QTest would also click what is hidden.
    static void click(const Labeller& user, const QString& name) {
        QVERIFY2(QTest::qWaitFor([&] { return user.shows(name) && user.find<QWidget>(name).isEnabled(); }, 60'000),
                 qPrintable(name));
        user.click(name);
    }
    static void fill(Labeller& user, const QString& field, const QString& text) {
        click(user, field);
        user.press(Qt::Key_A, Qt::ControlModifier);
        user.typeKeys(text + '\t');
    }

    void openAndTrain(Labeller& user) {
        user.willChoose(m_workbook);
        user.press(Qt::Key_N, Qt::ControlModifier);
        EVENTUALLY(user.isOn("experiment") && user.rows("labelCounts") == labelCount);
        fill(user, "model.base", "scratch/tiny");
        fill(user, "train.epochs", "1");
        user.press(Qt::Key_Return, Qt::ControlModifier);
        EVENTUALLY(user.sees("Finished") && user.shows("reviewLabels"));
        QVERIFY(!user.shows("compareCorrected"));
        VERIFY_HAS(user.text("verdictHeadline"), "Accuracy is 0.970");  // all but the 60 flipped rows of 2,000
    }

    void fixTheLabels(Labeller& user) {
        click(user, "reviewLabels");
        EVENTUALLY(user.isOn("data") && !user.rowShown("review").empty());
        for (int row = 0; row < flipCount; ++row) {
            const auto truth = trueLabelOfTicket(user.rowShown("review"), labelCount);
            QVERIFY(user.cell("reviewRows", row, "Label").toStdString() != truth);
            QCOMPARE(user.cell("reviewRows", row, "Suggested").toStdString(), truth);
            user.press(Qt::Key_Return);
        }
        EVENTUALLY(user.text("reviewStatus").contains("60 decided"));
        VERIFY_HAS(user.text("reviewStatus"), "No suspect row is left");
    }

    void trainAgainAndCompare(Labeller& user) {
        user.press(Qt::Key_Return, Qt::ControlModifier);
        EVENTUALLY(user.sees("Finished") && user.shows("compareCorrected"));
        VERIFY_HAS(user.text("verdictHeadline"), "Accuracy is 1.000");
        const auto runs = listRuns(ui::usualWorkspace());
        QCOMPARE(runs.size(), 2);
        QCOMPARE(correctionsOfRun(runs.front().folder).size(), flipCount);
        QVERIFY(correctionsOfRun(runs.back().folder).empty());

        click(user, "compareCorrected");
        EVENTUALLY(user.isOn("runs") && !user.text("comparisonVerdict").isEmpty() && user.rows("comparedScores") > 0);
        VERIFY_HAS(user.cell("comparedScores", 0, "95% interval"), " to ");
        // The first model had learnt the true labels too, so against the same labels the gain is gone.
        VERIFY_HAS(user.text("comparisonVerdict"), "Neither is");
        VERIFY_HAS(user.text("comparisonNotes"), "differ from the other's in 60");
        VERIFY_HAS(user.text("comparisonNotes"), "correct");
    }

    void labelSuggestedRows(Labeller& user) {
        user.goTo("data");
        user.clickDataTab("Label");
        user.willImport(m_sandbox.write("new.csv", unlabelledTickets(2310, 120, labelCount)));
        click(user, "choosePoolButton");
        for (int row = 0; row < 50; ++row) {
            EVENTUALLY(!user.rowShown("label").empty());
            QVERIFY(user.chooseLabel("label", trueLabelOfTicket(user.rowShown("label"), labelCount)));
        }
        EVENTUALLY(user.text("correctionsSummary").contains("50 added"));
        const auto corrections = readCorrections(correctionsFileBeside(m_workbook));
        QCOMPARE(corrections.size(), flipCount + 50);
        for (const auto& each : corrections)
            QCOMPARE(each.to, Strings{trueLabelOfTicket(each.row.texts.at(0), labelCount)});
    }

    void predictWithIds(Labeller& user) {
        user.goTo("model");
        click(user, "latestModelButton");
        EVENTUALLY(user.text("figures").contains("accuracy"));
        user.willChoose(m_sandbox.write("next.csv", unlabelledTickets(2800, 30, labelCount)));
        click(user, "predictFileButton");
        EVENTUALLY(user.rows("predictionPreview") == 30);
        QCOMPARE(user.cell("predictionPreview", 0, "id"), "02800");
        user.willChoose(m_sandbox / "answers.csv");
        click(user, "savePredictions");
        EVENTUALLY(user.banner().contains("Wrote 30 predictions"));
        const auto lines = split(trimmed(readFile(m_sandbox / "answers.csv")), "\n");
        QCOMPARE(lines.size(), 31);
        VERIFY_HAS(lines.front().c_str(), "id,text,label,confidence");
        for (int row = 2800; row < 2830; ++row)
            QVERIFY(lines.at(row - 2799).starts_with(std::format("{:05},{},", row, ticketText(row, labelCount))));
    }

    Sandbox m_sandbox;
    std::filesystem::path m_workbook = m_sandbox / "tickets.xlsx";

private slots:
    void openTrainFixTrainCompareLabelAndPredict() {
        writeWorkbook(m_workbook, {.sheets = {{"Tickets", sheetOf(labelledTickets(rowCount, labelCount, flipCount))}}});
        const auto asSaved = readFile(m_workbook);
        Labeller user;
        for (const auto step :
             {&DataPathTest::openAndTrain, &DataPathTest::fixTheLabels, &DataPathTest::trainAgainAndCompare,
              &DataPathTest::labelSuggestedRows, &DataPathTest::predictWithIds}) {
            (this->*step)(user);
            if (QTest::currentTestFailed()) return;
        }
        QVERIFY(readFile(m_workbook) == asSaved);
    }
};

TRAINYARD_SUITE(DataPathTest)

}

#include "data_path_test.moc"
