#include "core/base/files.h"
#include "core/config/drafts.h"
#include "tests/support/data_files.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/user.h"

#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>

namespace trainyard::tests {

class ExperimentPageTest : public QObject {
    Q_OBJECT

private slots:
    void dataIsShownBeforeTraining() {
        const Sandbox sandbox;
        sandbox.write("valid.csv", "id;body;mood\n1;Nice  day;glad\n2;so so;sad\n");
        const User user(sandbox.write(
            "train.csv",
            "id;body;mood\n1;nice day;glad\n2;bad day;sad\n3;;sad\n4;BAD day;sad\n5;a long and awful day;sad\n"));
        EVENTUALLY(user.find<QWidget>("downloadButton").isVisible());
        QCOMPARE(user.cell("firstRows", 1, "Text: body"), "bad day");
        QCOMPARE(user.cell("firstRows", 1, "Label: mood"), "sad");
        VERIFY_HAS(user.text("dataSummary"), "are empty: 1  ·  repeated: 1  ·  leaked into validation: 1");
        QCOMPARE(user.cell("labelCounts", 0, "Label") + user.cell("labelCounts", 0, "Train"), "sad3");

        user.type("model.base", "scratch/tiny");
        user.find<QCheckBox>("showAll").click();
        user.type("optimizer.lr", "0.02");
        user.type("train.batch_size", "2");
        user.type("train.epochs", "5\r");
        EVENTUALLY(user.text("forecast").startsWith("10 steps  ·  about "));
        VERIFY_HAS(user.text("forecast"), "MB of checkpoints");
        const auto& rates = user.find<ui::CurvePlot>("ratePreview").chart().traces.at(0).series->values;
        QCOMPARE(rates.size(), 10U);
        QCOMPARE(rates.extremes(0, 10).highest, 0.02);
    }

    void fileThatIsCutShortIsAnErrorInThePreview() {
        const Sandbox sandbox;
        const auto file = sandbox / "train.parquet";
        writeParquet(file, R"([{"text": "nice day", "label": "glad"}, {"text": "bad day", "label": "sad"}])");
        const User user(
            sandbox.write("c.yaml", "data: {train: train.parquet, valid_fraction: 0}\nmodel: {base: scratch/tiny}\n"));
        EVENTUALLY(user.rows("firstRows") == 2);
        std::filesystem::resize_file(file, std::filesystem::file_size(file) / 2);
        user.type("train.epochs", "5\r");
        EVENTUALLY(user.banner("previewBanner").contains("train.parquet"));
    }

    void formChangesOnlyWhatWasTyped() {
        const Sandbox sandbox;
        const std::string text = "optimizer: {lr: 2.75e-7}\ntrain:\n  epochs: 4  # five overfits\n  batch_size: 8\n";
        User user(sandbox.write("c.yaml", text));
        user.find<QCheckBox>("showAll").click();
        for (const auto& field : fields()) {
            auto& editor = user.find<QWidget>(field.key.c_str());
            QVERIFY2(editor.isVisible() == field.matters({}), field.key.c_str());
            QTest::keyClick(&editor, Qt::Key_Return);
        }
        QCOMPARE(user.find<QLineEdit>("optimizer.lr").text(), "2.75e-07");
        QVERIFY(!user.window.isWindowModified());
        user.type("train.batch_size", "16");
        user.willAnswer("Save");
        user.window.close();
        EVENTUALLY(!user.window.isVisible());
        QCOMPARE(readFile(sandbox / "c.yaml"), replaced(text, "size: 8", "size: 16"));
    }

    void errorsAppearBesideTheirFields() {
        const Sandbox sandbox;
        const User user(sandbox.configFile());
        user.type("train.batch_size", "0");
        user.click("trainButton");
        VERIFY_HAS(user.text("train.batch_size:error"), "too small");
        QVERIFY(user.isOn("experiment"));
        user.type("train.batch_size", "4");
        user.type("data.text", "<b>body</b>");
        user.click("trainButton");
        EVENTUALLY(user.find<QLabel>("data.text:error").isVisible() && !user.isTraining());
        VERIFY_HAS(user.banner("previewBanner"), "has no column \"<b>body</b>\"");
        QVERIFY(user.find<QLabel>("train.batch_size:error").isHidden() && !std::filesystem::exists(sandbox / "runs"));
        for (const auto* label : user.window.findChildren<QLabel*>())
            if (label->text().contains("<b>")) QCOMPARE(label->textFormat(), Qt::PlainText);
    }

    void yamlAndFormStayInStepThroughUndo() {
        const Sandbox sandbox;
        sandbox.configFile();
        User user(sandbox / "train.csv");
        QVERIFY(QTest::qWaitForWindowActive(&user.window));
        QCOMPARE(user.find<QLineEdit>("data.label").text(), "label");
        auto& yaml = user.find<QPlainTextEdit>("yaml");
        auto& epochs = user.find<QLineEdit>("train.epochs");
        user.find<QCheckBox>("showAll").click();
        QVERIFY(!user.find<QWidget>("model.lora.rank").isEnabled());
        user.find<QCheckBox>("model.lora.enabled").click();
        QVERIFY(user.find<QWidget>("model.lora.rank").isEnabled());
        VERIFY_HAS(yaml.toPlainText(), "lora:\n    enabled: true");
        yaml.setPlainText("train: {epochs: 7}");
        QCOMPARE(epochs.text(), "7");

        epochs.setFocus();
        QTest::keySequence(&epochs, QKeySequence::Undo);
        QVERIFY(epochs.text() != "7" && yaml.toPlainText().contains("enabled: true"));
        QTest::keySequence(&epochs, QKeySequence::Redo);
        QCOMPARE(yaml.toPlainText(), "train: {epochs: 7}");
        yaml.setPlainText("\ntrain: {epocs: 7}");
        VERIFY_HAS(user.text("yamlError"), "Line 2");
    }

    void unsavedEditsOutliveACrash() {
        const Sandbox sandbox;
        const auto file = sandbox.configFile();
        const User crashing(file);  // is never closed
        crashing.type("train.epochs", "11\r");
        EVENTUALLY(draftFor(file).has_value());

        User user(file);
        QCOMPARE(user.find<QLineEdit>("train.epochs").text(), "11");
        VERIFY_HAS(user.banner(), "unsaved edits are back");
        user.willAnswer("Discard");
        QVERIFY(user.window.close());
        EVENTUALLY(!draftFor(file));
        QVERIFY(readFile(file).find("11") == std::string::npos);
    }

    void everyPageFitsASmallScreen() {
        const User user;
        QVERIFY(user.window.minimumSizeHint().width() <= 1280 && user.window.minimumSizeHint().height() <= 660);
    }
};

TRAINYARD_SUITE(ExperimentPageTest)

}

#include "experiment_page_test.moc"
