#include "core/base/files.h"
#include "core/data/columns.h"
#include "tests/support/process.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/user.h"

#include <QComboBox>
#include <QDoubleSpinBox>
#include <QFileDialog>
#include <QLabel>
#include <QSlider>

namespace trainyard::tests {

// The Model page's way from a run to a file of predictions.
class PredictWindowTest : public QObject {
    Q_OBJECT

    Sandbox m_sandbox;
    RunSummary m_run;

    static void startPredicting(User& user, const std::filesystem::path& data) {
        EVENTUALLY(user.find<QWidget>("predictFileButton").isEnabled());
        user.willChoose(data);
        user.click("predictFileButton");
    }

    // By the arrow keys, so it passes through the entries between.
    static void pick(const User& user, const QString& name, const QString& entry) {
        auto& list = user.find<QComboBox>(name);
        const int wanted = list.findText(entry, Qt::MatchContains);
        QVERIFY2(wanted >= 0, qPrintable(entry));
        for (int steps = std::abs(wanted - list.currentIndex()); steps > 0; --steps)
            QTest::keyClick(&list, wanted > list.currentIndex() ? Qt::Key_Down : Qt::Key_Up);
    }

private slots:
    void initTestCase() { m_run = m_sandbox.train("runs/first", {"name=<b>first"}); }

    void savesWhatItPreviewsAndWhatTheCommandLineWrites() {
        const auto data =
            m_sandbox.write("new.csv", "id,text,<i>note\n007,road wheels,=1+1\n12345678901234567890,rails wire,<b>x\n");
        User user(m_run.best->folder);
        EVENTUALLY(user.text("figures").startsWith("12 rows"));
        QTest::keyClick(&user.find<QSlider>("threshold"), Qt::Key_End);
        startPredicting(user, data);
        EVENTUALLY(user.text("predictStatus") == "All 2 rows  ·  2 of them unsure");
        QCOMPARE(user.find<QDoubleSpinBox>("leastConfidence").value(), 0.99);
        QCOMPARE(user.cell("predictionPreview", 0, "id"), "007");
        QCOMPARE(user.cell("predictionPreview", 1, "<i>note"), "<b>x");
        QCOMPARE(user.cell("predictionPreview", 0, "unsure"), "true");

        // With three labels the likeliest has at least a third.
        user.find<QDoubleSpinBox>("leastConfidence").setValue(0.3);
        EVENTUALLY(user.cell("predictionPreview", 0, "unsure") == "false");
        const auto shown =
            user.cell("predictionPreview", 0, "label") + ',' + user.cell("predictionPreview", 0, "confidence");
        user.willChoose(m_sandbox / "saved.csv");
        user.click("savePredictions");
        EVENTUALLY(user.banner().startsWith("Wrote 2 predictions") && !user.findIfAny<QWidget>("predictDialog"));
        const auto saved = QString::fromStdString(readFile(m_sandbox / "saved.csv"));
        VERIFY_HAS(saved, "id,text,<i>note,label,confidence,unsure\n007,road wheels,'=1+1," + shown + ",false\n");
        QCOMPARE(saved, batch({"predict", m_run.folder, "--data", data, "--keep", "all", "--file-first",
                               "--no-probabilities", "--min-confidence", "0.3"})
                            .out);
    }

    void leastConfidenceGoesIntoAnExportAndComesBack() {
        const auto exported = m_sandbox / "exported";
        {
            User user(m_run.best->folder);
            EVENTUALLY(user.text("figures").startsWith("12 rows"));
            user.find<QSlider>("threshold").setValue(80);
            user.willExportAs("wholeModel", exported);
            user.click("exportModelButton");
            EVENTUALLY(user.findIfAny<QWidget>("endExport") && exists(exported));
        }
        VERIFY_HAS(QString::fromStdString(readFile(exported / "README.md")), "The least confidence is 0.8.");
        User user(exported);
        EVENTUALLY(user.findIfAny<QSlider>("threshold") && user.find<QSlider>("threshold").value() == 80);
    }

    void fileIsReadAsTheImportViewShowsIt() {
        const auto data = m_sandbox.write("old.csv", "id;text;private\n007;caf\xe9 road;a\n008;=rails wire;b\n");
        User user(m_run.best->folder);
        startPredicting(user, data);
        EVENTUALLY(user.banner("importBanner").contains("“Encoding”"));
        QVERIFY(!user.find<QWidget>("savePredictions").isEnabled());
        pick(user, "import.data.encoding", "windows-1252");
        EVENTUALLY(user.cell("predictionPreview", 0, "text") == "café road");
        QCOMPARE(user.cell("predictionPreview", 0, "private"), "a");
        pick(user, "importRole2", "Leave out");
        EVENTUALLY(user.rows("predictionPreview") == 2 && user.cell("predictionPreview", 0, "private").isEmpty());
        user.willChoose(m_sandbox / "saved.xlsx");
        user.click("savePredictions");
        EVENTUALLY(user.banner().startsWith("Wrote 2 predictions") && !user.findIfAny<QWidget>("predictDialog"));
        const DataConfig format{.header = true};
        auto table = readTable(m_sandbox / "saved.xlsx", format);
        settleHeader(table, format);
        QCOMPARE(columnNamesOf(table), (Strings{"id", "text", "label", "confidence", "unsure"}));
        QCOMPARE(table.columns[0].cells, (Strings{"007", "008"}));
        QCOMPARE(table.columns[1].cells, (Strings{"café road", "=rails wire"}));

        // The choices are remembered.
        startPredicting(user, data);
        EVENTUALLY(user.cell("predictionPreview", 0, "text") == "café road");
        QVERIFY(user.cell("predictionPreview", 0, "private").isEmpty());
    }

    void dataIsNotOverwritten() {
        const auto data = m_sandbox.write("mine.csv", "text\nroad wheels\n");
        User user(m_run.best->folder);
        startPredicting(user, data);
        EVENTUALLY(user.rows("predictionPreview") == 1);
        user.willDo(
            [](QDialog& dialog) { dynamic_cast<QFileDialog&>(dialog).setOption(QFileDialog::DontConfirmOverwrite); });
        user.willChoose(data);
        user.click("savePredictions");
        EVENTUALLY(user.banner("predictBanner").contains("would overwrite the data"));
        QVERIFY(user.find<QWidget>("savePredictions").isEnabled());
        QCOMPARE(readFile(data), "text\nroad wheels\n");
    }

    void stoppedSaveWritesNothing() {
        const auto data = m_sandbox.write("many.csv", "text\n" + join(Strings(100'000, "road wheels\n"), ""));
        User user(m_run.best->folder);
        startPredicting(user, data);
        EVENTUALLY(user.text("predictStatus").contains(QString(" of %L1 rows").arg(100'000)));
        const Sandbox folder;
        user.willChoose(folder / "out.csv");
        user.click("savePredictions");
        QTest::keyClick(&user.find<QWidget>("endPredicting"), Qt::Key_Escape);
        EVENTUALLY(user.banner("predictBanner") == "Stopped. Nothing was written.");
        QVERIFY(namesIn(folder / "").empty());
        user.click("endPredicting");
        EVENTUALLY(!user.findIfAny<QWidget>("predictDialog"));
    }

    void emptyPageOffersTheLatestRun() {
        User user(m_sandbox / "runs");
        user.goTo("model");
        EVENTUALLY(user.text("modelOffer").endsWith("The latest run is <b>first."));
        QCOMPARE(user.find<QLabel>("modelOffer").textFormat(), Qt::PlainText);
        user.click("latestModelButton");
        EVENTUALLY(user.text("figures").startsWith("12 rows"));
        QVERIFY(!user.find<QWidget>("newerModelButton").isVisible());

        m_sandbox.train("runs/second");
        EVENTUALLY(user.find<QWidget>("newerModelButton").isVisible());
        user.click("newerModelButton");
        EVENTUALLY(user.find<QLabel>("loadedCheckpoint").toolTip().contains("runs/second"));
    }
};

TRAINYARD_SUITE(PredictWindowTest)

}

#include "predict_window_test.moc"
