#include "core/base/files.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/user.h"

#include <QCheckBox>
#include <QLineEdit>
#include <QPushButton>
#include <QSlider>

namespace trainyard::tests {

class RecipeWindowTest : public QObject {
    Q_OBJECT

private slots:
    void dataFileShowsItsChoicesTrainsAndEndsInAVerdict() {
        const Sandbox sandbox;
        const User user(sandbox.write("rows.csv", readFile(sandbox.multiLabelFile(60)) + "one more,rare\n"));
        user.type("model.base", "scratch/tiny\r");
        const auto& epochs = user.find<QLineEdit>("train.epochs");
        EVENTUALLY(epochs.placeholderText().startsWith("Automatic: ") && user.text("forecast").contains("about"));
        QCOMPARE(epochs.text(), "");
        QCOMPARE(user.cell("choices", 0, "Setting"), "Cross-validation folds");
        VERIFY_HAS(user.cell("choices", 0, "Because"), "61 rows are too few");
        user.type("train.epochs", "2\r");
        EVENTUALLY(user.text("forecast").startsWith("8 steps"));
        VERIFY_HAS(user.text("forecast"), "cross-validated in 5 folds");

        user.click("trainButton");
        EVENTUALLY(user.sees("Finished") && user.find<QWidget>("verdict").isVisible() && user.rows("checkpoints") > 0);
        VERIFY_HAS(user.text("verdictHeadline"), "on 61 cross-validated rows, with a 95% interval");
        VERIFY_HAS(user.text("verdictDetails"), "The weakest label is \"rare\"");

        const auto score = user.cell("checkpoints", 0, "valid_f1_macro");
        user.click("loadButton");
        EVENTUALLY(user.text("figures").contains("f1_macro " + score));
        QVERIFY(!user.cell("labelScores", 0, "Threshold").isEmpty() && !user.find<QSlider>("threshold").isEnabled());
        user.find<QCheckBox>("ownThresholds").click();
        user.find<QSlider>("threshold").setValue(0);
        EVENTUALLY(user.text("figures").contains("recall_micro 1.0000") &&
                   user.cell("labelScores", 0, "Threshold").isEmpty());
        user.find<QCheckBox>("ownThresholds").click();
        EVENTUALLY(user.text("figures").contains("f1_macro " + score));
    }

    void checkpointInAnOlderOutsideFolderOpensWithItsRows_data() {
        QTest::addColumn<QString>("button");
        QTest::newRow("the next step") << "nextStep";
        QTest::newRow("Load") << "loadButton";
    }
    void checkpointInAnOlderOutsideFolderOpensWithItsRows() {
        QFETCH(QString, button);
        const Sandbox sandbox;
        auto run = sandbox.train("runs/first", {"train.epochs=1", "checkpoint.folder=" + (sandbox / "ck").string()});
        run.info.verdict->nextStep = {.action = NextStep::Action::OpenModel, .title = "Open the Model"};
        writeRunInfo(run.folder, run.info);
        QVERIFY(std::filesystem::remove(sandbox / "ck/.owner.json"));
        const User user(run.folder);
        EVENTUALLY(user.rows("checkpoints") > 0 && user.find<QPushButton>("nextStep").text() == "Open the Model");
        user.selectRow("checkpoints", 0);
        user.click(button);
        EVENTUALLY(user.text("figures").contains("f1_macro"));
    }

    void nextStepOpensAnExperimentThatChoosesAfresh() {
        const Sandbox sandbox;
        const auto run = sandbox.train("runs/first", {"train.epochs=1", "optimizer.lr=1e-9"});
        auto info = run.info;
        info.verdict->nextStep = {
            .action = NextStep::Action::NewRun, .title = "Use the Auto Recipe", .settings = {{"train.recipe", "auto"}}};
        writeRunInfo(run.folder, info);
        const User user(run.folder);
        EVENTUALLY(user.find<QPushButton>("nextStep").text() == "Use the Auto Recipe");
        user.click("nextStep");
        const auto chosen = [&] {
            QStringList keys;
            for (int row = 0; row < user.rows("choices"); ++row) keys << user.cell("choices", row, "Setting");
            return keys;
        };
        EVENTUALLY(user.isOn("experiment") && chosen().contains("Baseline"));
        QVERIFY(chosen().contains("Pooling") && !chosen().contains("Epochs"));
    }
};

TRAINYARD_SUITE(RecipeWindowTest)

}

#include "recipe_window_test.moc"
