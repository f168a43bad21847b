#include "core/base/files.h"
#include "core/store/retention.h"
#include "core/store/run_writer.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

#include <rapidcheck.h>

namespace trainyard::tests {
namespace {

namespace fs = std::filesystem;

void save(const fs::path& parent, const CheckpointInfo& info) {
    fs::create_directories(parent / info.name);
    writeCheckpointInfo(parent / info.name, info);
}

}

class StoreTest : public QObject {
    Q_OBJECT

private slots:
    void topKEqualsSortingEverything() {
        QVERIFY(rc::check([] {
            const CheckpointConfig policy{.topk = *rc::gen::inRange(1, 4)};
            const bool larger = *rc::gen::arbitrary<bool>();
            const Sandbox sandbox;
            std::vector<std::pair<int, int>> all;
            for (const int value : *rc::gen::resize(
                     8, rc::gen::container<std::vector<int>>(rc::gen::resize(100, rc::gen::inRange(0, 4))))) {
                const auto step = static_cast<int>(all.size());
                all.emplace_back(larger ? -value : value, step);
                const CheckpointInfo info{.name = std::to_string(step),
                                          .kind = CheckpointKind::TopK,
                                          .batches = step,
                                          .largerBetter = larger,
                                          .value = value};
                if (entersTopK(listCheckpoints(sandbox / ""), info, policy.topk)) save(sandbox / "", info);
                for (const auto& extra : surplus(listCheckpoints(sandbox / ""), policy)) fs::remove_all(extra.folder);
            }
            std::ranges::sort(all);
            const auto kept = listCheckpoints(sandbox / "");
            RC_ASSERT(std::ssize(kept) == std::min(policy.topk, std::ssize(all)));
            for (std::size_t i = 0; i < kept.size(); ++i) RC_ASSERT(kept[i].batches == all[i].second);
        }));
    }

    void onlyResumableCheckpointIsNeverSurplus() {
        const Sandbox sandbox;
        for (int i = 0; i < 3; ++i)
            save(sandbox / "",
                 {.name = std::to_string(i), .kind = CheckpointKind::Periodic, .sequence = i, .resumable = i == 0});
        const auto extra = surplus(listCheckpoints(sandbox / ""), {.max = 1});
        QCOMPARE(extra.size(), 1U);
        QCOMPARE(extra[0].name, "1");
    }

    void deletingStaysInsideTheRun() {
        const Sandbox sandbox;
        const auto run = sandbox.train("run").folder;
        const auto other = sandbox.train("other").folder;
        sandbox.write("run/checkpoints/notes/todo.txt", "mine");
        fs::create_directory_symlink(other / "checkpoints/last", run / "checkpoints/link");
        fs::create_directory_symlink(other / "checkpoints", run / "checkpoints/last/inner");
        for (const auto* name : {"notes", "link", "..", "../../other/checkpoints/last"})
            VERIFY_HAS(errorOf([&] { deleteCheckpoint(run, name); }), "no checkpoint named");
        VERIFY_HAS(errorOf([&] { deleteCheckpoint(run, "last"); }), "no checkpoint named");
        fs::remove(run / "checkpoints/last/inner");
        deleteCheckpoint(run, "last");
        QVERIFY(!fs::exists(run / "checkpoints/last") && fs::exists(run / "checkpoints/notes/todo.txt"));
        fs::remove_all(run / "checkpoints");
        fs::create_directory_symlink(other / "checkpoints", run / "checkpoints");
        VERIFY_HAS(errorOf([&] { deleteCheckpoint(run, "last"); }), "is a link");
        QCOMPARE(listCheckpoints(other).size(), 4U);
    }

    void damagedAndNewerCheckpointsAreLeftOut() {
        const Sandbox sandbox;
        const auto run = sandbox.train("run").folder;
        fs::resize_file(run / "checkpoints/last/optimizer.safetensors", 100);
        sandbox.write("run/checkpoints/future/checkpoint.json", R"({"format_version": 2})");
        Strings problems;
        QCOMPARE(listCheckpoints(run, &problems).size(), 3U);
        VERIFY_HAS(join(problems, " ").c_str(), "optimizer.safetensors is not the size");
        VERIFY_HAS(join(problems, " ").c_str(), "newer Trainyard");
    }

    void replacementThatWasCutShortIsUndone() {
        const Sandbox sandbox;
        sandbox.write("c/.trainyard-replaced-last/file", "old");
        sandbox.write("c/.trainyard-partial-last/file", "ne");
        recoverFolders(sandbox / "c");
        QCOMPARE(namesIn(sandbox / "c"), std::set<std::string>{"last"});
        QCOMPARE(readFile(sandbox / "c/last/file"), "old");
    }

    void readerPassesOverATornLineAndNoticesARewind() {
        const Sandbox sandbox;
        const auto run = sandbox / "run";
        {
            RunWriter writer(run, {}, "");
            for (int step = 1; step <= 37; ++step)
                writer.record(StepEvent{.step = step, .loss = step == 2 ? NAN : 1.0});
            QCOMPARE(readRunInfo(run).status, RunStatus::Running);
            VERIFY_HAS(errorOf([&] { RunWriter{run}; }), "Another Trainyard is writing");
        }
        OutputFile(run / "events.jsonl", OutputFile::Mode::Append).write(R"({"type": "step", "step": 3)");
        QCOMPARE(readRunInfo(run).status, RunStatus::Interrupted);
        EventReader reader(run);
        QCOMPARE(reader.poll().events.size(), 37U);
        QVERIFY(reader.poll().events.empty());

        RunWriter writer(run);
        writer.rewind(30, 0);
        writer.record(StepEvent{.step = 31});
        const auto news = reader.poll();
        QVERIFY(news.restarted);
        QCOMPARE(news.events.size(), 31U);
        QCOMPARE(std::ranges::count(readFile(run / "events.superseded.jsonl"), '\n'), 7);
    }

    void runNamesStayInsideTheirFolder() {
        const Sandbox sandbox;
        const auto first = newRunFolder(sandbox / "runs", "../a/b");
        QCOMPARE(first.parent_path(), sandbox / "runs");
        QVERIFY(first.filename().string().starts_with("_a_b-") && newRunFolder(sandbox / "runs", "../a/b") != first);
    }
};

TRAINYARD_SUITE(StoreTest)

}

#include "store_test.moc"
