#include "core/base/files.h"
#include "core/config/config_file.h"
#include "tests/support/process.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/user.h"

#include <QLabel>
#include <QLineEdit>
#include <QScopeGuard>
#include <QTextDocumentFragment>

namespace trainyard::tests {
namespace {

// A tooltip is HTML, so the test is what it reads as once it is drawn.
void verifyNoMarkupIsObeyed(const QWidget& window, int& sightings) {
    const auto verifyTip = [](const QString& tip) {
        const auto drawn = QTextDocumentFragment::fromHtml(tip).toPlainText();
        QVERIFY2(!tip.contains("bold") || drawn.contains("<b>bold</b>") || drawn.contains("_b_bold"), qPrintable(tip));
    };
    for (const auto* widget : window.findChildren<QWidget*>()) verifyTip(widget->toolTip());
    for (const auto* label : window.findChildren<QLabel*>()) {
        if (!label->text().contains("<b>")) continue;
        ++sightings;
        QVERIFY2(label->textFormat() == Qt::PlainText, qPrintable(label->text()));
    }
    for (const auto* view : window.findChildren<QTableView*>())
        for (int row = 0; row < view->model()->rowCount(); ++row)
            for (int column = 0; column < view->model()->columnCount(); ++column)
                verifyTip(view->model()->index(row, column).data(Qt::ToolTipRole).toString());
}

}

class UsersTextTest : public QObject {
    Q_OBJECT

private slots:
    void labelsAndNamesStayText() {
        const Sandbox sandbox;
        std::string rows = "text,label\n";
        for (int i = 0; i < 5; ++i)
            rows += "<b>bold</b> and long enough for a tip,<b>bold</b>\nsum,=1+1\nab,a/b\nup,../x\n";
        sandbox.write("rows.csv", rows);
        User user(sandbox.write("c.yaml",
                                "name: ../<b>bold</b>\ndata: {train: rows.csv, valid: rows.csv}\n"
                                "model: {base: scratch/tiny}\noptimizer: {lr: 3.0e-3}\ntrain: {epochs: 20}\n"));
        EVENTUALLY(user.rows("labelCounts") == 4);
        user.click("trainButton");
        EVENTUALLY(user.sees("Finished") && user.rows("checkpoints") > 0);
        QCOMPARE(namesIn(sandbox / ""), (std::set<std::string>{"c.yaml", "rows.csv", "runs"}));
        QVERIFY(listRuns(sandbox / "runs").at(0).folder.filename().string().starts_with("__b_bold__b_-"));
        user.click("loadButton");
        EVENTUALLY(user.rows("labelScores") == 4);
        user.openTab("analysisTabs", "Try It");
        user.type("tryText", "<b>bold</b> and long enough for a tip");
        EVENTUALLY(user.text("answer") == "<b>bold</b>");
        user.goTo("runs");
        EVENTUALLY(user.rows("runs") == 1);
        int sightings = 0;
        verifyNoMarkupIsObeyed(user.window, sightings);
        QVERIFY(sightings >= 4);

        QCOMPARE(batch({"predict", listRuns(sandbox / "runs").at(0).folder, "--text", "sum", "--output",
                        sandbox / "out.csv"})
                     .code,
                 0);
        VERIFY_HAS(readFile(sandbox / "out.csv").c_str(), "\nsum,'=1+1,");
    }

    void decimalCommaNeverReachesAFile() {
        QLocale::setDefault(QLocale::German);
        const auto restore = qScopeGuard([] { QLocale::setDefault(QLocale::c()); });
        const Sandbox sandbox;
        const User user(sandbox.write("c.yaml", replaced(readFile(sandbox.configFile()), "1.0e-3", "3.5e-4") +
                                                    "schedule: {type: none}\n"));
        EVENTUALLY(user.find<QLineEdit>("optimizer.lr").text() == "0.00035");
        user.click("trainButton");
        EVENTUALLY(user.sees("Finished") && user.cell("checkpoints", 0, "valid_loss").contains(','));
        const auto run = listRuns(sandbox / "runs").at(0).folder;
        VERIFY_HAS(readFile(run / "config.yaml").c_str(), "lr: 0.00035\n");
        VERIFY_HAS(readFile(run / "events.jsonl").c_str(), "\"lr\":0.00035,");
        QVERIFY(listCheckpoints(run).at(0).name.find('.') != std::string::npos);
    }

    void quotedNumbersStayNamesThroughARunsOwnConfiguration() {
        const Sandbox sandbox;
        sandbox.write("rows.csv", "2,null,other\nfirst,x,wrong\nsecond,y,wrong\n");
        const auto file = sandbox.write("c.yaml", "name: \"007\"\nmodel: {base: scratch/tiny}\n"
                                                  "data: {train: rows.csv, text: \"2\", label: \"null\"}\n");
        const auto again = loadConfig(train({loadConfig(file), sandbox / "run"}).folder / "config.yaml");
        QCOMPARE(again.name, "007");
        QCOMPARE(readPlannedData(again).train.at(0).text, "first");
    }
};

TRAINYARD_SUITE(UsersTextTest)

}

#include "users_text_test.moc"
