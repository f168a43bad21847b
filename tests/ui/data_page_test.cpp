#include "core/base/files.h"
#include "core/data/corrections.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/user.h"
#include "ui/pages/data/map_plot.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTextDocumentFragment>

namespace trainyard::tests {
namespace {

// 60 rows of three labels, with ids from 100, and then `more`.
std::filesystem::path vehicleRowsIn(const Sandbox& sandbox, const std::string& more = "") {
    const std::array texts{"road wheels driver stop", "rails wire overhead bell", "water deck harbour waves"};
    const std::array labels{"bus", "tram", "ferry"};
    std::string rows = "id,text,label\n";
    for (int i = 0; i < 60; ++i) rows += std::format("{},{} n{},{}\n", 100 + i, texts.at(i % 3), i, labels.at(i % 3));
    sandbox.write("rows.csv", rows + more);
    sandbox.write("held.csv", "id,text,label\n1,held out,bus\n2,also held out,tram\n");
    return sandbox.write("c.yaml", "data: {train: rows.csv, valid: held.csv, text: text, label: label}\n"
                                   "model: {base: scratch/tiny}\ntrain: {epochs: 1, threads: 1}\n");
}

void pressOnFocus(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
    QTest::keyClick(QApplication::focusWidget(), key, modifiers);
}

// A dialog gives the focus back only once the window is active again.
void focusOnRows(User& user) {
    user.window.activateWindow();
    user.find<QWidget>("dataRows").setFocus();
    EVENTUALLY(user.find<QWidget>("dataRows").hasFocus());
}

}

class DataPageTest : public QObject {
    Q_OBJECT

private slots:
    void withNoDataItOffersToOpenSome() {
        const Sandbox sandbox;
        User user;
        user.goTo("data");
        user.willChoose(vehicleRowsIn(sandbox).parent_path() / "rows.csv");
        user.click("openDataButton");
        EVENTUALLY(user.isOn("experiment"));
    }

    void searchesFiltersSortsAndCopies() {
        const Sandbox sandbox;
        User user(vehicleRowsIn(sandbox));
        user.goTo("data");
        EVENTUALLY(user.rows("dataRows") == 62);
        focusOnRows(user);
        pressOnFocus(Qt::Key_H);  // typing in the table searches
        QTest::keyClicks(QApplication::focusWidget(), "ARBOUR n5");
        EVENTUALLY(user.text("rowsCount") == "5 of 62 rows");
        pressOnFocus(Qt::Key_Return);
        pressOnFocus(Qt::Key_T, Qt::ControlModifier);
        pressOnFocus(Qt::Key_T, Qt::ControlModifier);
        EVENTUALLY(user.cell("dataRows", 0, "id") == "159");
        QCOMPARE(user.find<QPlainTextEdit>("rowDetail").toPlainText(),
                 "water deck harbour waves n59\nLabel: ferry  ·  id: 159");
        pressOnFocus(Qt::Key_Down, Qt::ShiftModifier);
        pressOnFocus(Qt::Key_C, Qt::ControlModifier);
        EVENTUALLY(QApplication::clipboard()->text() == "61\ttrain\twater deck harbour waves n59\tferry\t\t159\n"
                                                        "58\ttrain\twater deck harbour waves n56\tferry\t\t156\n");

        user.willChoose(sandbox / "found.csv");
        user.click("exportRowsButton");
        EVENTUALLY(user.banner().startsWith("Wrote"));
        QCOMPARE(std::ranges::count(readFile(sandbox / "found.csv"), '\n'), 6);

        user.find<QComboBox>("rowsLabel").setCurrentText("bus");
        EVENTUALLY(user.find<QWidget>("noMatchPrompt").isVisible());
        user.click("clearFiltersButton");
        EVENTUALLY(user.rows("dataRows") == 62);
        QVERIFY(!user.find<QWidget>("clearFiltersButton").isEnabled());
        user.find<QComboBox>("rowsSplit").setCurrentText("Validation");
        EVENTUALLY(user.rows("dataRows") == 2);
    }

    void correctsByKeyboardAndUndoes() {
        const Sandbox sandbox;
        User user(vehicleRowsIn(sandbox));
        const auto data = readFile(sandbox / "rows.csv");
        const auto file = correctionsFileBeside(sandbox / "rows.csv");
        user.goTo("data");
        EVENTUALLY(user.rows("dataRows") == 62);
        focusOnRows(user);
        user.willDo([](QDialog& dialog) {
            QTest::keyClicks(dialog.focusWidget(), "fer");
            QTest::keyClick(dialog.focusWidget(), Qt::Key_Return);
        });
        pressOnFocus(Qt::Key_Return);
        EVENTUALLY(user.cell("dataRows", 0, "Label") == "ferry");
        QCOMPARE(user.cell("dataRows", 0, "Status"), "was bus");
        focusOnRows(user);
        pressOnFocus(Qt::Key_Down);
        pressOnFocus(Qt::Key_Down, Qt::ShiftModifier);
        pressOnFocus(Qt::Key_Delete);
        EVENTUALLY(user.cell("dataRows", 2, "Status") == "dropped");
        QCOMPARE(readCorrections(file).size(), 3U);

        pressOnFocus(Qt::Key_Z, Qt::ControlModifier);
        EVENTUALLY(user.cell("dataRows", 2, "Status").isEmpty());
        QCOMPARE(readCorrections(file).size(), 1U);
        user.click("redoCorrectionButton");
        EVENTUALLY(user.cell("dataRows", 1, "Status") == "dropped");
        user.selectRow("dataRows", 1);
        pressOnFocus(Qt::Key_Backspace);
        EVENTUALLY(user.cell("dataRows", 1, "Status").isEmpty());
        QCOMPARE(user.cell("dataRows", 2, "Status"), "dropped");

        user.willChoose(sandbox / "copy.csv");
        user.trigger("exportCorrected");
        EVENTUALLY(user.banner().startsWith("Wrote"));
        VERIFY_HAS(readFile(sandbox / "copy.csv").c_str(),
                   "100,road wheels driver stop n0,ferry\n101,rails wire overhead bell n1,tram\n103,");
        QCOMPARE(readFile(sandbox / "rows.csv"), data);
        user.goTo("experiment");
        EVENTUALLY(user.text("dataSummary").startsWith("59 training"));
    }

    void aRowThatLeavesTheListHandsOnToTheNext() {
        const Sandbox sandbox;
        User user(vehicleRowsIn(sandbox));
        user.goTo("data");
        EVENTUALLY(user.rows("dataRows") == 62);
        user.find<QComboBox>("rowsKind").setCurrentText("Not dropped");
        EVENTUALLY(user.text("rowsCount") == "62 of 62 rows");
        user.selectRow("dataRows", 40);
        user.click("dropRowsButton");
        EVENTUALLY(user.rows("dataRows") == 61);
        QCOMPARE(user.find<QTableView>("dataRows").currentIndex().row(), 40);
        QCOMPARE(user.cell("dataRows", 40, "id"), "141");
    }

    void dropsDuplicatesAsOneStep() {
        const Sandbox sandbox;
        User user(vehicleRowsIn(sandbox, "7,Road wheels driver stop N0,bus\n8,rails wire overhead bell n1,bus\n"
                                         "9,HELD OUT,bus\n10,,bus\n"));
        user.goTo("data");
        EVENTUALLY(user.text("rowsCount") == "65 rows  ·  1 more skipped");
        user.find<QComboBox>("rowsKind").setCurrentText("Duplicates");
        EVENTUALLY(user.rows("dataRows") == 6);
        user.willDo([&](QDialog& dialog) {
            auto* drop = dialog.findChild<QPushButton*>("confirmDrop");
            EVENTUALLY(drop->isEnabled());
            user.question =
                user.text("dropRepeatsCount") + user.text("dropConflictsCount") + user.text("dropLeaksCount");
            QTest::keyClick(&dialog, Qt::Key_Return);
        });
        user.click("dropDuplicatesButton");
        QCOMPARE(user.question, "121");
        EVENTUALLY(user.rows("dataRows") == 0);
        user.click("undoCorrectionButton");
        EVENTUALLY(user.rows("dataRows") == 6);
    }

    void mergesLabelsAndRemovesTheMergeLater() {
        const Sandbox sandbox;
        const auto config = vehicleRowsIn(sandbox);
        {
            User user(config);
            user.goTo("data");
            EVENTUALLY(user.rows("dataRows") == 62);
            user.willDo([&](QDialog&) {
                EVENTUALLY(user.cell("labelsToRename", 0, "Rows") == "21");
                user.find<QTableView>("labelsToRename").selectAll();
                user.type("newLabelName", "land");
                VERIFY_HAS(user.text("renameOutcome"), "one label");
                user.selectRow("labelsToRename", 0);
                user.selectRow("labelsToRename", 2, Qt::ControlModifier);
                user.click("confirmRename");
            });
            user.trigger("renameLabels");
            EVENTUALLY(user.cell("dataRows", 1, "Label") == "land");
            QCOMPARE(user.find<QComboBox>("rowsLabel").count(), 3);
        }
        User user(config);
        user.goTo("data");
        EVENTUALLY(user.cell("dataRows", 0, "Label") == "land");
        user.willDo([&](QDialog& dialog) {
            user.click("removeCorrectionsButton");
            EVENTUALLY(user.rows("corrections") == 1);
            dialog.reject();
        });
        user.trigger("listCorrections");
        EVENTUALLY(user.cell("dataRows", 1, "Label") == "tram");
        QCOMPARE(user.cell("dataRows", 0, "Label"), "land");
    }

    void theMapOpensTheRowsUnderASelection() {
        const Sandbox sandbox;
        User user(vehicleRowsIn(sandbox));
        user.goTo("data");
        auto& map = user.find<ui::MapPlot>("map");
        EVENTUALLY(map.isVisible());
        QCOMPARE(map.picture().points.size(), 62U);
        QCOMPARE(map.picture().names.size(), 3U);
        QPolygonF ferries;
        for (std::size_t point = 2; point < 60; point += 3) ferries << map.pixelOf(point);
        const auto region = ferries.boundingRect().adjusted(-6, -6, 6, 6).toRect();
        int inside = 0;
        for (std::size_t point = 0; point < 62; ++point) inside += QRectF(region).contains(map.pixelOf(point)) ? 1 : 0;
        QVERIFY2(inside <= 22, "the rows of the other labels lie elsewhere");
        QTest::mousePress(&map, Qt::LeftButton, {}, region.topLeft());
        QTest::mouseRelease(&map, Qt::LeftButton, {}, region.bottomRight());
        EVENTUALLY(user.rows("dataRows") == inside);
        for (int row = 0; row < 20; ++row) QCOMPARE(user.cell("dataRows", row, "Label"), "ferry");

        user.click("dropRowsButton");
        EVENTUALLY(map.picture().points.size() == 61);
        QTest::mouseClick(&map, Qt::LeftButton, {}, map.pixelOf(0).toPoint());
        EVENTUALLY(user.rows("dataRows") == 62);
        VERIFY_HAS(user.find<QPlainTextEdit>("rowDetail").toPlainText(), "road wheels");
        user.type("rowsSearch", "rails");
        EVENTUALLY(std::ranges::count(map.picture().points, false, &ui::MapPicture::Point::faded) == 20);

        user.find<QLineEdit>("rowsSearch").clear();
        for (const auto key : {Qt::Key_Plus, Qt::Key_Plus, Qt::Key_Return}) QTest::keyClick(&map, key);
        EVENTUALLY(user.text("rowsCount").contains("region") && user.rows("dataRows") < 61);
        QTest::keyClick(&map, Qt::Key_Escape);
        EVENTUALLY(user.rows("dataRows") == 62);
    }

    void followsTheFilesAndTheSettings() {
        const Sandbox sandbox;
        User user(vehicleRowsIn(sandbox));
        const auto comeBack = [&] {
            user.goTo("experiment");
            user.goTo("data");
        };
        comeBack();
        EVENTUALLY(user.rows("dataRows") == 62);
        vehicleRowsIn(sandbox, "9,one more,bus\n");
        comeBack();
        EVENTUALLY(user.rows("dataRows") == 63);

        sandbox.write("rows.csv.corrections.jsonl", "{broken\n");
        comeBack();
        EVENTUALLY(user.text("rowsPromptText").contains("corrections.jsonl:1"));
        std::filesystem::remove(sandbox / "rows.csv.corrections.jsonl");
        user.click("readDataButton");
        EVENTUALLY(user.rows("dataRows") == 63);

        sandbox.write("rows.csv", "");
        QEvent activation(QEvent::WindowActivate);  // as on coming back from another program
        QApplication::sendEvent(&user.window, &activation);
        EVENTUALLY(user.text("rowsPromptText").contains("rows.csv"));
        vehicleRowsIn(sandbox);
        QApplication::sendEvent(&user.window, &activation);
        EVENTUALLY(user.rows("dataRows") == 62);

        user.window.open(sandbox.write("other.yaml", "data: {train: rows.csv, text: words}\n"));
        EVENTUALLY(user.isOn("experiment"));
        user.goTo("data");
        EVENTUALLY(user.text("rowsPromptText").contains("words"));
        QCOMPARE(user.rows("dataRows"), 0);
        user.click("mendDataButton");
        QVERIFY(user.isOn("experiment"));
    }

    void aChangeThatCannotBeSavedIsReportedAndNotShown() {
        const Sandbox sandbox;
        const auto config = vehicleRowsIn(sandbox);
        User user(sandbox.write("c.yaml", replaced(readFile(config), "text: text", "text: text, corrections: none")));
        user.goTo("data");
        EVENTUALLY(user.rows("dataRows") == 62);
        user.click("dropRowsButton");
        EVENTUALLY(user.banner().contains("nowhere to keep"));
        QCOMPARE(user.cell("dataRows", 0, "Status"), "");
        QVERIFY(!user.find<QWidget>("undoCorrectionButton").isEnabled());
    }

    void trainsOnTheCorrectionThatWasJustMade() {
        const Sandbox sandbox;
        User user(vehicleRowsIn(sandbox));
        user.goTo("data");
        EVENTUALLY(user.rows("dataRows") == 62);
        user.click("dropRowsButton");
        user.click("trainDataButton");
        EVENTUALLY(user.sees("Finished"));
        QVERIFY(listRuns(sandbox / "runs").at(0).info.data.contains("corrections"));
    }

    void changesAScore() {
        const Sandbox sandbox;
        std::string rows = "text,score\n";
        for (int i = 0; i < 20; ++i) rows += std::format("row {},{}.5\n", i, i);
        sandbox.write("rows.csv", rows);
        User user(sandbox.write("c.yaml", "task: regression\ndata: {train: rows.csv}\nmodel: {base: scratch/tiny}\n"));
        user.goTo("data");
        EVENTUALLY(user.rows("dataRows") == 20);
        user.willDo([&](QDialog& dialog) {
            user.type("newScore", "many");
            QTest::keyClick(dialog.focusWidget(), Qt::Key_Return);
            QVERIFY(dialog.isVisible());
            user.type("newScore", "-2.25");
            QTest::keyClick(dialog.focusWidget(), Qt::Key_Return);
        });
        user.click("relabelRowsButton");
        EVENTUALLY(user.cell("dataRows", 0, "Score") == "-2.25");
        QCOMPARE(user.cell("dataRows", 0, "Status"), "was 0.5");
    }

    void usersTextStaysText() {
        const Sandbox sandbox;
        const QString markup = "<b>bold</b> &amp; %1 %2";
        sandbox.write("<b>.csv",
                      std::format("<i>id</i>,text,label\n1,{0},{0}\n2,{0}!,b\n3,c,b\n", markup.toStdString()));
        User user(
            sandbox.write("c.yaml", "data: {train: <b>.csv, text: text, label: label}\nmodel: {base: scratch/tiny}\n"));
        const auto verifyLabels = [&](const QWidget& window) {
            int sightings = 0;
            for (const auto* label : window.findChildren<QLabel*>()) {
                if (!label->text().contains("<b>")) continue;
                ++sightings;
                QCOMPARE(label->textFormat(), Qt::PlainText);
            }
            QVERIFY(sightings > 0);
        };
        user.goTo("data");
        EVENTUALLY(user.cell("dataRows", 0, "<i>id</i>") == "1");
        const auto tip = user.find<QTableView>("dataRows").model()->index(0, 2).data(Qt::ToolTipRole).toString();
        QCOMPARE(QTextDocumentFragment::fromHtml(tip).toPlainText(), markup);
        VERIFY_HAS(user.find<QPlainTextEdit>("rowDetail").toPlainText(), markup + "\nLabel: " + markup);
        verifyLabels(user.find<QWidget>("dataPage"));
        user.willDo([&](QDialog& dialog) {
            verifyLabels(dialog);
            dialog.reject();
        });
        user.click("relabelRowsButton");
        user.willDo([&](QDialog& dialog) {
            user.selectRow("labelsToRename", 0);
            user.type("newLabelName", "=%1");
            user.question = user.text("renameOutcome");
            verifyLabels(dialog);
            dialog.reject();
        });
        user.trigger("renameLabels");
        QCOMPARE(user.question, "The rows of \"" + markup + "\" get the label \"=%1\".");
    }
};

TRAINYARD_SUITE(DataPageTest)

}

#include "data_page_test.moc"
