#include "core/base/files.h"
#include "tests/support/process.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

#include <sys/stat.h>

namespace trainyard::tests {
namespace {

namespace fs = std::filesystem;

using Damage = std::function<void(const fs::path& run, const fs::path& outside)>;

Facts contentsOf(const fs::path& folder) {
    Facts contents;
    for (const auto& entry : fs::recursive_directory_iterator(folder))
        contents[entry.path()] = entry.is_regular_file() ? readFile(entry) : "";
    return contents;
}

Damage linking(const std::string& name) {
    return [name](const fs::path& run, const fs::path& outside) {
        fs::remove_all(run / name);
        fs::create_symlink(outside / name, run / name);
    };
}

Damage editing(const std::string& file, const Json& changes) {
    return [file, changes](const fs::path& run, const fs::path&) {
        auto json = readJsonObject(run / file);
        json.merge_patch(changes);
        writeFile(run / file, json.dump());
    };
}

Damage cutting(const std::string& file) {
    return [file](const fs::path& run, const fs::path&) { fs::resize_file(run / file, fs::file_size(run / file) / 2); };
}

}

class HostileRunsTest : public QObject {
    Q_OBJECT

private slots:
    void isRefusedAndTouchesNothingOutside_data() {
        QTest::addColumn<Damage>("damage");
        QTest::addColumn<QString>("expected");
        for (const auto* name :
             {"events.jsonl", "train.log", "run.json", "config.yaml", ".lock", "notes.json", "checkpoints",
              "checkpoints/last/model.safetensors", "checkpoints/last/checkpoint.json"})
            QTest::addRow("link for %s", name) << linking(name) << "This is a link";
        QTest::newRow("link for last") << linking("checkpoints/last") << "no resumable checkpoint";
        QTest::newRow("pipe") << Damage([](const fs::path& run, const fs::path&) {
            fs::remove(run / "events.jsonl");
            mkfifo((run / "events.jsonl").c_str(), 0600);
        }) << "not a plain file";
        QTest::newRow("folder that climbs")
            << editing("run.json", {{"checkpoint_folder", "../../outside/checkpoints"}}) << "leads out of it";
        QTest::newRow("file that climbs")
            << editing("checkpoints/last/checkpoint.json", {{"files", {{"../../run.json", 1}}}})
            << "lists a file outside itself";
        for (const auto* file : {"run.json", "checkpoints/last/checkpoint.json"}) {
            QTest::addRow("newer %s", file) << editing(file, {{"format_version", 2}}) << "newer Trainyard";
            QTest::addRow("wrong type in %s", file) << editing(file, {{"settings", 5}}) << "damaged";
            QTest::addRow("half of %s", file) << cutting(file) << "damaged";
        }
        QTest::newRow("half of the weights") << cutting("checkpoints/last/model.safetensors") << "not the size";
        QTest::newRow("no optimizer") << Damage([](const fs::path& run, const fs::path&) {
            fs::remove(run / "checkpoints/last/optimizer.safetensors");
        }) << "optimizer.safetensors is missing";
    }

    void isRefusedAndTouchesNothingOutside() {
        QFETCH(Damage, damage);
        QFETCH(QString, expected);
        const Sandbox sandbox;
        const auto run = sandbox.train("runs/bad", {}, stoppingAfter(3)).folder;
        sandbox.write("runs/bad/notes.json", R"({"format_version": 1})");
        for (const auto* copy : {"outside", "runs/good"}) fs::copy(run, sandbox / copy, fs::copy_options::recursive);
        damage(run, sandbox / "outside");
        const auto before = contentsOf(sandbox / "outside");
        VERIFY_HAS(errorOf([&] { resume({run}); }), expected);
        QVERIFY(errorOf([&] { deleteCheckpoint(run, "last"); }) != "no error");
        const auto listed = listRuns(sandbox / "runs");
        QCOMPARE(std::ranges::count(listed, sandbox / "runs/good", &RunSummary::folder), 1);
        for (const auto& each : listed) QCOMPARE(each.best.has_value(), each.folder != run);
        QVERIFY(contentsOf(sandbox / "outside") == before);
    }

    void cutOffEventsLoseOnlyTheirPartOfTheCurve() {
        const Sandbox sandbox;
        const auto run = sandbox.train("run", {}, stoppingAfter(13)).folder;
        cutting("events.jsonl")(run, {});
        QCOMPARE(resume({run}).info.steps, 30);
        const auto steps = stepsOf(run);
        QVERIFY(steps.size() > 17 && std::ranges::is_sorted(steps, {}, &StepEvent::step) && steps.back().step == 30);
    }
};

TRAINYARD_SUITE(HostileRunsTest)

}

#include "hostile_runs_test.moc"
