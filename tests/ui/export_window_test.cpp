#include "tests/support/decoder_runs.h"
#include "tests/support/process.h"
#include "tests/support/suite.h"
#include "tests/support/user.h"
#include "ui/services/model_export.h"

#include <QAbstractButton>
#include <QClipboard>
#include <QLabel>
#include <QLineEdit>
#include <QProcess>
#include <QProgressBar>

namespace trainyard::tests {
namespace {

bool hasEnded(const User& user) {
    const auto* button = user.findIfAny<QAbstractButton>("endExport");
    return button && button->text() == "Close";
}

// The words that a shell makes of a command, which is not run.
QStringList shellWordsOf(const QString& command) {
    QProcess shell;
    shell.start("sh", {"-c", "printf '%s\\n' " + command});
    shell.waitForFinished();
    return QString(shell.readAllStandardOutput()).trimmed().split('\n');
}

}

class ExportWindowTest : public QObject {
    Q_OBJECT

    DecoderSandbox m_sandbox;
    std::filesystem::path m_run;

    void exportFromModelPage(User& user, const QString& form, const std::filesystem::path& target) {
        EVENTUALLY(user.find<QWidget>("exportModelButton").isEnabled());
        user.willExportAs(form, target);
        user.click("exportModelButton");
        EVENTUALLY(hasEnded(user));
    }

private slots:
    void initTestCase() {
        m_run =
            m_sandbox
                .run("runs/tuned", "chat",
                     {m_sandbox.publishedBase(), "train={recipe: plain, max_steps: 2}", "generation.max_new_tokens=2"})
                .folder;
    }

    void eachFormIsWhatTheCommandLineWrites_data() {
        QTest::addColumn<QString>("form");
        QTest::addColumn<QStringList>("flags");
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("program");
        for (const auto* precision : {"f16", "q8_0", "q4_k_m"})
            QTest::newRow(precision) << precision << QStringList{"--quantize", precision} << "" << "Ollama";
        QTest::newRow("merged") << "wholeModel" << QStringList() << "/model.safetensors" << "transformers";
        QTest::newRow("adapter") << "adapter" << QStringList{"--format", "peft"} << "/adapter_model.safetensors"
                                 << "peft";
    }
    void eachFormIsWhatTheCommandLineWrites() {
        QFETCH(QString, form);
        QFETCH(QStringList, flags);
        QFETCH(QString, file);
        QFETCH(QString, program);
        const Sandbox ours;
        const Sandbox theirs;
        const std::string name = file.isEmpty() ? "tuned.gguf" : "tuned";
        User user(m_run / "checkpoints/last");
        exportFromModelPage(user, form, ours / name);
        QCOMPARE(user.text("exportHeadline").toStdString(), "Wrote " + name);
        VERIFY_HAS(user.find<QLineEdit>("use:" + program).text(), (ours / "").c_str());

        Strings arguments{"export", m_run / "checkpoints/last", "--output", theirs / name};
        for (const auto& flag : flags) arguments.push_back(flag.toStdString());
        QCOMPARE(batch(arguments).code, 0);
        QVERIFY(readFile(ours / (name + file.toStdString())) == readFile(theirs / (name + file.toStdString())));
    }

    void anEncoderGoesToOnnxWithItsScore() {
        const Sandbox folder;
        const auto checkpoint = folder.train("run").best->folder;
        User user(checkpoint);
        exportFromModelPage(user, "int8", folder / "ours");
        VERIFY_HAS(user.text("exportDetail"), "accuracy on 12 validation rows");
        QCOMPARE(
            batch({"export", checkpoint, "--format", "onnx", "--quantize", "int8", "--output", folder / "theirs"}).code,
            0);
        QVERIFY(readFile(folder / "ours/model.onnx") == readFile(folder / "theirs/model.onnx"));
    }

    void adapterBesideMergedWeightsIsOffered() {
        const auto run =
            m_sandbox.run("runs/whole", "chat",
                          {m_sandbox.publishedBase(), "train={recipe: plain, max_steps: 2}", "model.lora.enabled=true",
                           "checkpoint.peft_only=false", "generation.max_new_tokens=2"});
        const auto checkpoint = run.folder / "checkpoints/last";
        QVERIFY(!std::filesystem::exists(checkpoint / "adapter_config.json"));
        const Sandbox folder;
        User user(checkpoint);
        exportFromModelPage(user, "adapter", folder / "adapter");
        QVERIFY(readFile(folder / "adapter/adapter_model.safetensors") ==
                readFile(checkpoint / "adapter/adapter_model.safetensors"));
        QVERIFY(!ui::exportOfferFor(m_sandbox.publishedDecoder(), {}).hasAdapter);
    }

    void runPageExportsTooAndAnOddNameStaysOneWord() {
        const Sandbox folder;
        const auto target = folder / "<b>it's $HOME %2.gguf";
        User user(m_run);
        EVENTUALLY(user.rows("checkpoints") > 0);
        user.openTab("runTabs", "Checkpoints");
        user.selectRow("checkpoints", 0);
        user.willExportAs("q8_0", target);
        user.click("exportButton");
        EVENTUALLY(hasEnded(user));
        QCOMPARE(user.text("exportHeadline"), "Wrote <b>it's $HOME %2.gguf");
        QCOMPARE(user.find<QLabel>("exportHeadline").textFormat(), Qt::PlainText);
        user.click("copy:llama.cpp");
        QCOMPARE(shellWordsOf(QGuiApplication::clipboard()->text()),
                 (QStringList{"llama-cli", "-m", target.c_str(), "--temp", "0"}));
        QCOMPARE(shellWordsOf(user.find<QLineEdit>("use:Ollama").text().section(" && ", 0, 0)),
                 (QStringList{"ollama", "create", "b-it-s-home-2", "-f", (folder / "Modelfile").c_str()}));
        user.click("endExport");
        EVENTUALLY(!user.findIfAny<QWidget>("exportProgress"));
    }

    void fileThatExistsIsKept() {
        const Sandbox folder;
        User user(m_run / "checkpoints/last");
        exportFromModelPage(user, "f16", folder.write("mine.gguf", "mine"));
        QCOMPARE(user.text("exportHeadline"), "Could not write mine.gguf");
        VERIFY_HAS(user.text("exportDetail"), "is here already");
        QCOMPARE(readFile(folder / "mine.gguf"), "mine");
    }

    // The writer may be done before it sees the stop, and then the dialog has to say so.
    void stoppedExportSaysWhatIsOnDisk() {
        const Sandbox folder;
        User user(m_run / "checkpoints/last");
        EVENTUALLY(user.find<QWidget>("exportModelButton").isEnabled());
        user.willExportAs("f16", folder / "tuned.gguf");
        bool sawProgress = false;
        connect(qApp, &QApplication::focusChanged, &user.window, [&](QWidget* /*from*/, QWidget* to) {
            if (!to || to->objectName() != "endExport" || hasEnded(user)) return;
            sawProgress = to->window()->findChild<QProgressBar*>()->isVisible() && !to->window()->isModal();
            QTest::keyClick(to, Qt::Key_Escape);
        });
        user.click("exportModelButton");
        EVENTUALLY(hasEnded(user));
        QVERIFY(sawProgress && user.find<QWidget>("exportProgress").isVisible());
        using Names = std::set<std::string>;
        QCOMPARE(
            namesIn(folder / ""),
            (user.text("exportHeadline") == "Stopped" ? Names() : Names{"Modelfile", "tuned.gguf", "tuned.gguf.md"}));
    }
};

TRAINYARD_SUITE(ExportWindowTest)

}

#include "export_window_test.moc"
