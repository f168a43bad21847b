#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/user.h"
#include "ui/tasks/entities/highlighted_text.h"

#include <QComboBox>
#include <QLineEdit>
#include <QTextEdit>

namespace trainyard::tests {
namespace {

// Each highlighted entity of a cell, as "text/type".
QStringList highlightsIn(const QTableView& table, int row, int column) {
    const auto cell = table.model()->index(row, column).data(ui::TableModel::DetailRole).value<ui::HighlightedText>();
    QStringList found;
    for (const auto& span : cell.spans) found << cell.text.mid(span.start, span.length) + '/' + span.type;
    return found;
}

}

class EntitiesWindowTest : public QObject {
    Q_OBJECT

private slots:
    void previewHighlightsTheRightCharacters() {
        const Sandbox sandbox;
        std::string rows;
        for (int i = 0; i < 20; ++i)
            rows += R"({"text": "😀😀 <b>Zoë</b> in 東京", "entities": [[6, 9, "<i>who"], [17, 19, "place"]]})"
                    "\n";
        sandbox.write("rows.jsonl", rows);
        const User user(sandbox.write("c.yaml", "data: {train: rows.jsonl}\nmodel: {base: scratch/tiny}\n"));
        EVENTUALLY(user.rows("taggedRows") > 0);
        QVERIFY(user.find<QWidget>("taggedRows").isVisible());
        VERIFY_HAS(user.text("taskChoice"), "The task is “Find entities in a text”, because");
        QCOMPARE(highlightsIn(user.find<QTableView>("taggedRows"), 0, 0), QStringList({"Zoë/<i>who", "東京/place"}));
        QCOMPARE(user.cell("typeCounts", 0, "Train").toInt(), user.rows("taggedRows"));
    }

    void conllFileOpens() {
        const Sandbox sandbox;
        std::string rows;
        for (int i = 0; i < 20; ++i) rows += "Ada B-PER\nKing I-PER\nleft O\n\n";
        const User user(sandbox.write("rows.conll", rows));
        EVENTUALLY(user.rows("taggedRows") > 0);
        QCOMPARE(highlightsIn(user.find<QTableView>("taggedRows"), 0, 0), QStringList({"Ada King/PER"}));
    }

    void contextIsNeverCutInsideACharacter() {
        const std::string side = "😀😀😀😀😀😀😀😀😀😀";
        const auto text = side + "Rome" + side;
        const Entity rome{.range = {.begin = side.size(), .end = side.size() + 4}, .type = "place"};
        const auto shown = ui::highlight(text, {rome}, ui::TypeColours(), ui::contextAround(text, rome.range, 5));
        QCOMPARE(shown.text, "…😀😀Rome😀😀…");
        QVERIFY(shown.spans.size() == 1 && shown.spans[0].start == 5 && shown.spans[0].length == 4);
    }

    void exampleIsTrainedInspectedAndTried() {
        const Sandbox sandbox;
        User user;
        user.click("entitiesExample");
        EVENTUALLY(user.rows("typeCounts") == 4);
        user.type("train.epochs", "6");
        user.click("trainButton");
        EVENTUALLY(user.sees("Finished") && user.rows("checkpoints") > 0);
        VERIFY_HAS(user.text("statusDetail"), "test_f1");
        const auto f1 = user.cell("checkpoints", 0, "valid_f1");
        user.click("loadButton");
        EVENTUALLY(user.rows("typeScores") == 5);
        QCOMPARE(user.cell("typeScores", 0, "F1"), f1);

        user.openTab("analysisTabs", "Try It");
        user.find<QLineEdit>("tryText").setText("Please send the contract to Farid Lindqvist before Thursday. <b>😀");
        EVENTUALLY(user.cell("foundEntities", 0, "Entity") == "Farid Lindqvist");
        QVERIFY(user.cell("foundEntities", 0, "Score").toDouble() > 0.5);
        auto shown = user.find<QTextEdit>("answerHighlights").toPlainText();
        VERIFY_HAS(shown, "Lindqvist person");
        for (const auto* type : {" person ", " date ", " location ", " organization "}) shown.remove(type);
        QCOMPARE(shown, user.find<QLineEdit>("tryText").text());

        // The same sentence, labelled wrongly in each of the four ways.
        const auto file =
            sandbox.write("wrong.jsonl", R"({"text": "Please send the contract to Farid Lindqvist before Thursday.", )"
                                         R"("entities": [[16, 24, "location"], [28, 43, "organization"]]})"
                                         "\n"
                                         R"({"text": "Please send the contract to Farid Lindqvist before Thursday.", )"
                                         R"("entities": [[28, 33, "person"], [51, 59, "date"]]})"
                                         "\n");
        user.openTab("analysisTabs", "Types and Mistakes");
        user.willChoose(file);
        QTest::keyClick(&user.find<QComboBox>("scoredRows"), Qt::Key_End);
        EVENTUALLY(user.text("figures").startsWith("2 rows"));
        QCOMPARE(user.cell("typeScores", 0, "F1"), "0.2500");  // one of four is right
        QStringList kinds;
        for (int row = 0; row < user.rows("entityMistakes"); ++row)
            kinds << user.cell("entityMistakes", row, "Mistake");
        QCOMPARE(kinds, QStringList({"Missed", "Wrong type", "Spurious", "Wrong bounds"}));
        const auto& mistakes = user.find<QTableView>("entityMistakes");
        QCOMPARE(highlightsIn(mistakes, 3, 0) + highlightsIn(mistakes, 3, 1),
                 QStringList({"Farid/person", "Farid Lindqvist/person"}));
        user.find<ui::DataTable>("typeScores").selectKeys({"person"});
        QCOMPARE(user.rows("entityMistakes"), 2);
        user.find<QComboBox>("mistakeKind").setCurrentIndex(3);
        QVERIFY(user.rows("entityMistakes") == 1 && user.cell("entityMistakes", 0, "Mistake") == "Wrong type");
    }
};

TRAINYARD_SUITE(EntitiesWindowTest)

}

#include "entities_window_test.moc"
