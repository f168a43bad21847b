#include "core/base/files.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/user.h"
#include "ui/common/theme.h"

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QSpinBox>

namespace trainyard::tests {

class ResultsPageTest : public QObject {
    Q_OBJECT

    static QStringList titlesOf(const User& user) {
        const auto& model = *user.find<QTableView>("runs").model();
        QStringList titles;
        for (int column = 0; column < model.columnCount(); ++column)
            titles << model.headerData(column, Qt::Horizontal).toString();
        return titles;
    }

    // Each run's name and colour, as the table and as the legend have them.
    static QMap<QString, QColor> swatchesOf(const User& user) {
        const auto& model = *user.find<QTableView>("runs").model();
        QMap<QString, QColor> swatches;
        for (int row = 0; row < model.rowCount(); ++row)
            if (const auto colour = model.index(row, 0).data(Qt::DecorationRole); colour.isValid())
                swatches[model.index(row, 0).data().toString()] = colour.value<QColor>();
        return swatches;
    }

    static QMap<QString, QColor> legendOf(const User& user) {
        QMap<QString, QColor> swatches;
        for (const auto& trace : user.chart("loss", "comparedCurves").traces)
            swatches[QString::fromStdString(trace.label)] = ui::seriesColour(trace.colour, QApplication::palette());
        return swatches;
    }

    static bool isPaintedWith(const User& user, int row, const QColor& colour) {
        const auto& table = user.find<QTableView>("runs");
        const auto cell = table.viewport()->grab(table.visualRect(table.model()->index(row, 0))).toImage();
        for (int x = 0; x < cell.width(); ++x)
            if (cell.pixel(x, cell.height() / 2) == colour.rgb()) return true;
        return false;
    }

    static void toggleColumn(User& user, const QString& title) {
        user.willDo([title](QDialog& dialog) {
            QTest::keyClicks(dialog.findChild<QLineEdit*>("columnFilter"), title);
            QTest::keyClick(dialog.findChild<QListWidget*>("columnList"), Qt::Key_Space);
            QTest::keyClick(&dialog, Qt::Key_Escape);
        });
        user.click("chooseColumnsButton");
    }

private slots:
    void theTableLeadsWithScoresAndRemembersItsColumns() {
        const Sandbox sandbox;
        const auto run = sandbox.train("runs/a", {"train.epochs=1", "data.test=" + (sandbox / "valid.csv").string()});
        {
            User user(sandbox / "runs");
            EVENTUALLY(user.rows("runs") == 1);
            QCOMPARE(titlesOf(user).mid(0, 5),
                     QStringList({"Name", "valid_accuracy", "test_accuracy", "valid_loss", "Status"}));
            QCOMPARE(user.cell("runs", 0, "valid_loss"), ui::numberCell(run.best->value).text);
            toggleColumn(user, "Steps");
            toggleColumn(user, "train.batch_size");
            QVERIFY(!titlesOf(user).contains("Steps"));
        }
        User user(sandbox / "runs");
        EVENTUALLY(user.cell("runs", 0, "train.batch_size") == "4");
        QVERIFY(!titlesOf(user).contains("Steps"));
        user.willDo([](QDialog& dialog) {
            QTest::mouseClick(dialog.findChild<QWidget*>("usualColumns"), Qt::LeftButton);
            dialog.reject();
        });
        user.click("chooseColumnsButton");
        QVERIFY(titlesOf(user).contains("Steps") && !titlesOf(user).contains("train.batch_size"));
    }

    void theTableHasTheLegendsNamesAndColours() {
        const Sandbox sandbox;
        sandbox.train("runs/a", {"name=twin", "train.epochs=1", "seed=1"});
        sandbox.train("runs/b", {"name=twin", "train.epochs=1", "seed=2"});
        sandbox.train("runs/c", {"name=single", "train.epochs=2"});
        const User user(sandbox / "runs");
        EVENTUALLY(user.rows("runs") == 3);
        user.selectRow("runs", 0);
        user.selectRow("runs", 1, Qt::ControlModifier);
        EVENTUALLY(legendOf(user).keys() == QStringList({"b", "single"}));
        QCOMPARE(swatchesOf(user), legendOf(user));
        // The selection does not tint them.
        QVERIFY(isPaintedWith(user, 0, legendOf(user)["single"]) && isPaintedWith(user, 1, legendOf(user)["b"]));
        const auto kept = swatchesOf(user)["single"];

        user.selectRow("runs", 2, Qt::ControlModifier);
        EVENTUALLY(legendOf(user).size() == 3);
        QCOMPARE(swatchesOf(user), legendOf(user));
        QVERIFY(swatchesOf(user)["single"] == kept && swatchesOf(user)["a"] != swatchesOf(user)["b"]);
        QTest::keyClick(&user.find<QWidget>("groupSeeds"), Qt::Key_Space);
        QCOMPARE(swatchesOf(user)["b"], legendOf(user)["twin, mean of 2 seeds"]);

        user.openTab("resultsTabs", "Mean and Spread");
        EVENTUALLY(user.cell("repeats", 0, "Over") == "2 seeds");
        VERIFY_HAS(user.cell("repeats", 0, "valid_loss"), " ± ");
    }

    void twoRunsShowWhichIsBetter() {
        const Sandbox sandbox;
        sandbox.train("runs/a", {"name=poor", "optimizer.lr=1e-9", "train.epochs=1"});
        sandbox.train("runs/b", {"name=<b>good</b>", "train.epochs=8"});
        User user(sandbox / "runs");
        EVENTUALLY(user.rows("runs") == 2);
        user.openTab("resultsTabs", "Which Is Better");
        VERIFY_HAS(user.text("comparisonStatus"), "Select two runs");
        user.click("compareRunsButton");
        EVENTUALLY(user.text("comparisonVerdict").startsWith("<b>good</b> is better: accuracy"));
        QCOMPARE(user.find<QLabel>("comparisonVerdict").textFormat(), Qt::PlainText);
        VERIFY_HAS(user.text("comparisonNotes"), "12 validation rows");
        QCOMPARE(user.cell("comparedScores", 0, "<b>good</b>"), "1.0000");
        QCOMPARE(user.rows("changedRows"), qRound(12 * user.cell("comparedScores", 0, "Difference").toDouble()));
        QCOMPARE(user.cell("changedRows", 0, "<b>good</b>"), user.cell("changedRows", 0, "True"));

        user.willChoose(sandbox / "changed.csv");
        user.click("exportChangesButton");
        EVENTUALLY(user.banner().startsWith("Wrote"));
        QCOMPARE(std::ssize(split(trimmed(readFile(sandbox / "changed.csv")), "\n")), user.rows("changedRows") + 1);

        auto& rows = user.find<QComboBox>("comparedRows");
        user.willChoose(sandbox / "train.csv");
        QTest::keyClick(&rows, Qt::Key_End);
        EVENTUALLY(user.banner("comparisonBanner").contains("trained on every row"));
        QCOMPARE(user.text("comparisonVerdict"), "");
        QTest::keyClick(&rows, Qt::Key_Home);
        EVENTUALLY(user.text("comparisonVerdict").contains("is better"));
    }

    void crossValidationGivesAMeanAndASpread() {
        const Sandbox sandbox;
        User user(sandbox.configFile());
        user.willDo([](QDialog& dialog) { QTest::keyClicks(dialog.findChild<QSpinBox*>("foldCount"), "2\r"); });
        user.trigger("crossValidate");
        EVENTUALLY(user.cell("sweepRepeats", 0, "Over") == "2 folds");
        const auto runs = listRuns(sandbox / "runs");
        const double first = runs.at(0).best->value.value();
        const double second = runs.at(1).best->value.value();
        QCOMPARE(user.cell("sweepRepeats", 0, "valid_loss"),
                 ui::numberCell((first + second) / 2).text + " ± " +
                     ui::numberCell(std::fabs(first - second) / std::sqrt(2)).text);
        QVERIFY(user.find<QWidget>("sweepRepeats").isVisible());
    }
};

TRAINYARD_SUITE(ResultsPageTest)

}

#include "results_page_test.moc"
