#include "core/config/config_file.h"
#include "tests/support/erniekit_files.h"
#include "tests/support/suite.h"
#include "tests/support/user.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QTabWidget>

namespace trainyard::tests {

class GenerationWindowTest : public QObject {
    Q_OBJECT

private slots:
    void exampleLearnsToWriteAndCanBeTried() {
        const User user;
        user.click("generationExample");
        EVENTUALLY(user.find<QLineEdit>("data.target").text() == "message");
        EVENTUALLY(user.text("dataSummary").contains("a text to write"));
        user.find<QCheckBox>("showAll").click();
        QVERIFY(user.find<QWidget>("generation.beam_size").isVisible() &&
                !user.find<QWidget>("data.label").isVisible());
        user.click("trainButton");
        EVENTUALLY(user.sees("Finished") && user.rows("samples") == 12);
        QVERIFY(user.find<QWidget>("samples").isVisible());
        QCOMPARE(user.cell("samples", 0, "Output"), user.cell("samples", 0, "Nearest reference").toLower());
        QCOMPARE(user.chart("bleu").traces.size(), 1U);
        user.find<QComboBox>("sampledEvaluation").setCurrentIndex(0);
        QVERIFY(user.cell("samples", 0, "ROUGE-L").toDouble() < 0.9);

        user.find<QTabWidget>("runTabs").setCurrentIndex(0);
        user.click("loadButton");
        EVENTUALLY(user.text("figures").contains("bleu") && user.rows("outputs") == 34);
        QVERIFY(user.find<QWidget>("outputs").isVisible() && !user.find<QWidget>("threshold").isVisible());
        user.openTab("analysisTabs", "Try It");
        user.type("tryText", "status: refunded; item: rug; day: Monday");
        EVENTUALLY(user.text("answerText") == "you were refunded for the rug on monday.");
        EVENTUALLY(user.find<QWidget>("answerText").width() > 400);
    }

    void ernieKitFileIsSavedAsYaml() {
        const Sandbox sandbox;
        User user(ernieKitFile(sandbox, {}));
        EVENTUALLY(user.text("dataSummary").contains("40 training"));
        VERIFY_HAS(user.banner(), "have no effect here");
        user.willChoose(sandbox / "ours.yaml");
        user.trigger("save");
        EVENTUALLY(std::filesystem::exists(sandbox / "ours.yaml"));
        const auto config = loadConfig(sandbox / "ours.yaml");
        QVERIFY(config.data.train == sandbox / "task/data/train" && config.train.epochs == 5);
    }
};

TRAINYARD_SUITE(GenerationWindowTest)

}

#include "generation_window_test.moc"
