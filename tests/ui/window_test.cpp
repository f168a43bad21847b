#include "core/base/files.h"
#include "core/base/platform.h"
#include "tests/support/process.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "ui/checkpoints/checkpoint_model.h"
#include "ui/common/banner.h"
#include "ui/main_window.h"
#include "ui/run/curve_plot.h"

#include <QAbstractItemModelTester>
#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QTableView>
#include <QTimer>
#include <QTreeWidget>

#define EVENTUALLY(condition) QTRY_VERIFY_WITH_TIMEOUT(condition, 120'000)

namespace trainyard::tests {
namespace {

namespace fs = std::filesystem;

// The real window, worked with clicks and keys.
class User {
public:
    explicit User(const fs::path& subject = {}) {
        window.show();
        if (subject.empty()) return;
        window.open(subject);
        if (!QTest::qWaitFor([&] { return find<QWidget>("trainButton").isVisible(); }, 60'000))
            qFatal("It did not open");
    }

    template <typename Widget>
    Widget& find(const QString& name) const {
        auto* widget = window.findChild<Widget*>(name);
        if (!widget) qFatal("There is no %s", qPrintable(name));
        return *widget;
    }

    QString text(const QString& label) const { return find<QLabel>(label).text(); }
    QString banner() const { return window.findChild<ui::Banner*>()->text(); }
    QAbstractItemModel& checkpoints() const { return *find<QTableView>("checkpoints").model(); }
    QString cell(int row, int column) const { return checkpoints().index(row, column).data().toString(); }
    qsizetype stepsDrawn() const { return find<ui::CurvePlot>("lossPlot").pointCount("each step"); }
    bool sees(const QString& status) const {
        return text("status") == status && find<QWidget>("trainButton").isEnabled();
    }
    void click(const QString& name) const { QTest::mouseClick(&find<QWidget>(name), Qt::LeftButton); }

    void type(const QString& name, const QString& keys) const {
        auto& edit = find<QLineEdit>(name);
        edit.setFocus();
        edit.selectAll();
        QTest::keyClicks(&edit, keys);
    }

    void selectRow(int row) const {
        auto& table = find<QTableView>("checkpoints");
        QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, table.visualRect(checkpoints().index(row, 1)).center());
    }

    // Presses this button in the next modal box, and keeps the question.
    void willAnswer(const QString& verb) {
        question.clear();
        QTimer::singleShot(0, &window, [this, verb] {
            const auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
            if (!box) return;
            question = box->text();
            for (auto* button : box->buttons())
                if (button->text() == verb) QTest::mouseClick(button, Qt::LeftButton);
        });
    }

    ui::MainWindow window;
    QString question;
};

}

class WindowTest : public QObject {
    Q_OBJECT

private slots:
    void fromTheStartPageToATriedModel() {
        using Column = ui::CheckpointModel;
        User user;
        const QAbstractItemModelTester tester(&user.checkpoints());
        user.click("example");
        EVENTUALLY(user.find<QLineEdit>("model.base").text() == "scratch/tiny");
        user.type("train.epochs", "8");
        user.type("checkpoint.topk", "2");
        user.click("trainButton");
        EVENTUALLY(user.sees("Finished") && user.checkpoints().rowCount() == 3);
        QCOMPARE(user.stepsDrawn(), 8 * 32);
        QCOMPARE(user.find<ui::CurvePlot>("ratePlot").pointCount("learning rate"), 8 * 32);
        QCOMPARE(user.find<ui::CurvePlot>("metricsPlot").pointCount("valid_f1_macro"), 8);
        VERIFY_HAS(user.find<QPlainTextEdit>("log").toPlainText(), "Epoch 8/8");
        const auto run = listRuns(homeFolder() / "Trainyard/runs").at(0).folder;
        const auto onDisk = listCheckpoints(run);
        EVENTUALLY(user.cell(2, Column::Step) == "256");
        QCOMPARE(user.cell(0, Column::Rank), "1");
        QCOMPARE(user.cell(0, Column::Name).toStdString(), onDisk[0].name);
        QCOMPARE(user.cell(0, Column::Value), QLocale().toString(onDisk[0].value.value_or(0), 'f', 4));

        user.selectRow(0);
        user.click("load");
        EVENTUALLY(user.find<QLineEdit>("tryText").isEnabled());
        user.type("tryText", "I forgot my password and my account is locked");
        EVENTUALLY(user.text("answer") == "account");

        user.willAnswer("Keep");
        user.click("delete");
        VERIFY_HAS(user.question, "It is the best checkpoint");
        user.selectRow(1);
        user.willAnswer("Delete");
        user.click("delete");
        EVENTUALLY(user.checkpoints().rowCount() == 2);
        QCOMPARE(namesIn(run / "checkpoints"), std::set<std::string>({onDisk[0].name, "last"}));

        const User returning;
        auto& recent = returning.find<QTreeWidget>("recent");
        EVENTUALLY(recent.topLevelItemCount() > 0);
        recent.setCurrentItem(recent.topLevelItem(0));
        QTest::keyClick(&recent, Qt::Key_Return);
        EVENTUALLY(returning.sees("Finished") && returning.stepsDrawn() == 256 &&
                   returning.checkpoints().rowCount() == 2);
    }

    void stopResumeAndCloseDuringARun() {
        const Sandbox sandbox;
        User user(sandbox.write(
            "long.yaml", replaced(readFile(sandbox.configFile(4000)), "batch_size", "epochs: 9999, batch_size")));
        user.click("trainButton");
        EVENTUALLY(user.stepsDrawn() > 0);
        VERIFY_HAS(user.text("statusDetail"), " left");
        user.click("stopButton");
        EVENTUALLY(user.sees("Stopped") && user.checkpoints().rowCount() > 0);
        const auto stopped = listRuns(sandbox / "runs").at(0);
        QCOMPARE(user.stepsDrawn(), stopped.info.steps);

        user.click("resumeButton");
        EVENTUALLY(user.stepsDrawn() > stopped.info.steps);
        user.willAnswer("Keep Training");
        QVERIFY(!user.window.close());
        VERIFY_HAS(user.question, "Stop training and quit?");
        QVERIFY(user.find<QWidget>("stopButton").isEnabled());
        user.willAnswer("Stop and Quit");
        user.window.close();
        EVENTUALLY(!user.window.isVisible());
        const auto closed = readRunInfo(stopped.folder);
        QCOMPARE(closed.status, RunStatus::Stopped);
        QCOMPARE(readCheckpointInfo(stopped.folder / "checkpoints/last").step, closed.steps);
        QCOMPARE(std::ssize(stepsOf(stopped.folder)), closed.steps);
    }

    void followsARunThatBatchIsWriting() {
        const Sandbox sandbox;
        BatchProcess process({sandbox.configFile(4000), "--set", "train.epochs=9999", "--output", sandbox / "run"});
        QVERIFY(process.waitForText("Run folder"));
        const User user(sandbox / "run");
        EVENTUALLY(user.sees("Training") && user.stepsDrawn() > 0);
        const auto drawn = user.stepsDrawn();
        EVENTUALLY(user.stepsDrawn() > drawn);
        QVERIFY(!user.find<QWidget>("resumeButton").isEnabled());
        process.kill();
        process.finish();
        EVENTUALLY(user.sees("Interrupted") && user.find<QWidget>("resumeButton").isEnabled());
    }

    void formChangesOnlyWhatWasTyped() {
        const Sandbox sandbox;
        const std::string text = "optimizer: {lr: 2.75e-7}\ntrain:\n  epochs: 4  # five overfits\n  batch_size: 8\n";
        User user(sandbox.write("c.yaml", text));
        user.find<QCheckBox>("showAll").click();
        for (const auto& field : fields()) {
            auto& editor = user.find<QWidget>(field.key.c_str());
            QVERIFY2(editor.isVisible(), field.key.c_str());
            QTest::keyClick(&editor, Qt::Key_Return);
        }
        QCOMPARE(user.find<QLineEdit>("optimizer.lr").text(), "2.75e-07");
        QVERIFY(!user.window.isWindowModified());
        user.type("train.batch_size", "16");
        user.willAnswer("Save");
        QVERIFY(user.window.close());
        QCOMPARE(readFile(sandbox / "c.yaml"), replaced(text, "size: 8", "size: 16"));
    }

    void errorsAppearBesideTheirFields() {
        const Sandbox sandbox;
        const User user(sandbox.configFile());
        user.type("train.batch_size", "0");
        user.click("trainButton");
        VERIFY_HAS(user.text("train.batch_size:error"), "too small");
        QVERIFY(user.sees("Ready"));
        user.type("train.batch_size", "4");
        user.type("data.text", "<b>body</b>");
        user.click("trainButton");
        EVENTUALLY(user.find<QLabel>("data.text:error").isVisible() && user.sees("Ready"));
        VERIFY_HAS(user.banner(), "has no column \"<b>body</b>\"");
        QVERIFY(user.find<QLabel>("train.batch_size:error").isHidden() && !fs::exists(sandbox / "runs"));
        for (const auto* label : user.window.findChildren<QLabel*>())
            if (label->text().contains("<b>")) QCOMPARE(label->textFormat(), Qt::PlainText);
    }

    void yamlAndFormStayInStep() {
        const Sandbox sandbox;
        sandbox.configFile();
        const User user(sandbox / "train.csv");
        QCOMPARE(user.find<QLineEdit>("data.label").text(), "label");
        auto& yaml = user.find<QPlainTextEdit>("yaml");
        QVERIFY(!user.find<QWidget>("model.lora.rank").isEnabled());
        user.find<QCheckBox>("model.lora.enabled").click();
        QVERIFY(user.find<QWidget>("model.lora.rank").isEnabled());
        VERIFY_HAS(yaml.toPlainText(), "lora:\n    enabled: true");
        yaml.setPlainText("train: {epochs: 7}");
        QCOMPARE(user.find<QLineEdit>("train.epochs").text(), "7");
        yaml.setPlainText("\ntrain: {epocs: 7}");
        VERIFY_HAS(user.text("yamlError"), "Line 2");
    }
};

TRAINYARD_SUITE(WindowTest)

}

#include "window_test.moc"
