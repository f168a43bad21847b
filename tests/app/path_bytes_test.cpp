// Paths in other scripts, and paths that are not UTF-8 at all, as a disk from an old system has them.
#include "core/base/files.h"
#include "core/base/path_text.h"
#include "core/base/platform.h"
#include "tests/support/process.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/user.h"
#include "ui/common/qt_folders.h"
#include "ui/common/text.h"

#include <QSettings>

#include <random>

namespace trainyard::tests {

class PathBytesTest : public QObject {
    Q_OBJECT

    static void addNames() {
        QTest::addColumn<QByteArray>("name");
        QTest::newRow("UTF-8") << QByteArray("Übung 训练 🚂");
        QTest::newRow("Latin-1") << QByteArray("caf\xe9 \xff");
    }

    // The sandbox's rows, in a folder and a file with this name.
    static std::filesystem::path rowsNamed(const Sandbox& sandbox, const std::string& name) {
        sandbox.configFile();
        return sandbox.write(name + "/" + name + ".csv", readFile(sandbox / "train.csv"));
    }

private slots:
    void anyBytesBecomeTextAndComeBack() {
        QCOMPARE(pathToText("caf\xe9/训练"), "caf\U0010FEE9/训练");
        std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same names in every run
        for (int i = 0; i < 2000; ++i) {
            std::string bytes(random() % 9, ' ');
            for (auto& byte : bytes) byte = static_cast<char>(1 + random() % 255);
            const auto text = pathToText(bytes);
            QVERIFY(QByteArrayView(text).isValidUtf8());
            QCOMPARE(isUtf8(bytes), QByteArrayView(bytes).isValidUtf8());
            QCOMPARE(pathFromText(text), bytes);
            QCOMPARE(fromJsonText(jsonText({{bytes, {bytes}}})).at(bytes).at(0).get<std::string>(), bytes);
        }
        const std::filesystem::path file = "/tmp/caf\xe9 #1?%41.csv";
        QCOMPARE(ui::toPath(ui::toQt(file)), file);
        QCOMPARE(ui::fromFileUrl(ui::toFileUrl(file)), file);
    }

    void rowsKeepTheCharactersThatStandForBytes() {
        const std::string text = "a\U0010FEE9";
        QCOMPARE(parseJsonObject(R"({"text": ")" + text + R"("})", "rows.jsonl").at("text").get<std::string>(), text);
    }

    void commandsWork_data() { addNames(); }

    void commandsWork() {
        QFETCH(QByteArray, name);
        const Sandbox sandbox;
        const auto data = rowsNamed(sandbox, name.toStdString());
        const auto beside = [&](const std::string& ending) { return (data.parent_path() / data.stem()) += ending; };
        const auto runs = beside("-runs");
        const Strings quick{"--set", "model.base=scratch/tiny", "--set", "train={epochs: 1, threads: 1}"};
        const auto with = [](Strings arguments, const Strings& more) {
            arguments.insert(arguments.end(), more.begin(), more.end());
            return arguments;
        };
        const auto trained = batch(with({data, "--output", runs / data.stem(), "--json"}, quick));
        QVERIFY2(trained.code == 0, qPrintable(trained.err));
        const std::string run = trained.json()["run"];  // as a script would take it, and pass it on
        QCOMPARE(pathFromText(run), (runs / data.stem()).string());

        for (const auto& arguments :
             std::vector<Strings>{{"resume", run, "--more-epochs", "1"},
                                  {"evaluate", run},
                                  {"predict", run, "--data", data, "--output", beside("-answers.csv")},
                                  {"export", run, "--output", beside("-model")},
                                  {"export", run, "--format", "onnx", "--output", beside("-onnx")},
                                  {"correct", data, "--add", "--text", "deck", "--label", "ferry"},
                                  {data, "--output", runs / "lora", "--set", "model.base=" + beside("-model").string(),
                                   "--set", "model.lora.rank=2", "--set", "train.max_steps=2"},
                                  {"predict", runs / "lora", "--text", "road"},
                                  with({data, "--output", runs / "ranks", "--set", "train.processes=2"}, quick),
                                  with({"sweep", data, "--vary", "seed=1,2", "--output", runs}, quick),
                                  {"compare", run, runs / "lora", "--data", sandbox / "valid.csv"},
                                  {"runs", runs, "--json"},
                                  {"plot", runs, "--output", beside("-curves.csv")},
                                  {"plot", run, "--output", beside(".png")}}) {
            const auto outcome = batch(arguments);
            QVERIFY2(outcome.code == 0, qPrintable(QString::fromStdString(join(arguments, " ")) + ": " + outcome.err));
        }
        for (const auto& entry : std::filesystem::recursive_directory_iterator(data.parent_path()))
            if (QStringList{".json", ".jsonl", ".yaml", ".md", ".csv"}.contains(ui::toQt(entry.path().extension())))
                QVERIFY2(isUtf8(readFile(entry.path())), entry.path().c_str());
    }

    void theWindowsSettingsGoToItsHome() {
        const Sandbox sandbox;
        const auto folder = sandbox.write("caf\xe9/file", "").parent_path();
        const auto usual = std::filesystem::path(QSettings().fileName().toStdString()).parent_path().parent_path();
        const auto restore = qScopeGuard([&] {
            qunsetenv("XDG_CONFIG_HOME");
            QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, ui::toQt(usual));
        });
        qputenv("XDG_CONFIG_HOME", (folder / "settings").string());
        ui::leadQtToItsFolders();
        QSettings().setValue("theme", 2);
        VERIFY_HAS(ui::toQt(readFile(folder / "settings/trainyard/trainyard.conf")), "theme=2");
        QCOMPARE(namesIn(sandbox / "").size(), 1U);
    }

    void theWindowTrainsAndDeletes_data() { addNames(); }

    void theWindowTrainsAndDeletes() {
        QFETCH(QByteArray, name);
        const Sandbox sandbox;
        const auto data = rowsNamed(sandbox, name.toStdString());
        const auto config = std::filesystem::path(data).replace_extension(".yaml");
        writeFile(config, "data: {train: \"" + pathToText(data.filename().string()) +
                              "\"}\nmodel: {base: scratch/tiny}\ntrain: {epochs: 1, threads: 1}\n");
        {
            User user(config);
            EVENTUALLY(user.rows("firstRows") > 0);
            user.click("trainButton");
            EVENTUALLY(user.sees("Finished"));
        }
        const auto run = std::filesystem::directory_iterator(data.parent_path() / "runs")->path();
        {
            const User user(run / "checkpoints/last");
            EVENTUALLY(user.text("figures").contains("rows"));
        }
        User user(run.parent_path());
        EVENTUALLY(user.rows("runs") == 1);
        user.selectRow("runs", 0);
        user.willAnswer("Move to Trash");
        user.click("deleteRunsButton");
        EVENTUALLY(!std::filesystem::exists(run));
        QVERIFY(isRunFolder(userDataFolder() / "Trash/files" / run.filename()));
        std::filesystem::remove_all(userDataFolder() / "Trash");
    }
};

TRAINYARD_SUITE(PathBytesTest)

}

#include "path_bytes_test.moc"
