#include "core/train/trainer.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

#include <random>

namespace trainyard::tests {
namespace {

using Steps = std::set<std::int64_t>;

// The rules, by sorting everything at each step.
struct Model {
    void add(std::int64_t step) {
        periodic.insert(step);
        while (periodic.size() > max) periodic.erase(periodic.begin());
        if (std::isnan(values[step])) return;
        std::vector<std::int64_t> ranked(best.begin(), best.end());
        ranked.push_back(step);
        std::ranges::stable_sort(ranked, std::greater(), [&](std::int64_t each) { return values[each]; });
        best = {ranked.begin(), ranked.begin() + std::min<std::ptrdiff_t>(topk, std::ssize(ranked))};
    }

    std::size_t max = 0;
    int topk = 0;
    std::vector<double> values;
    Steps best;
    Steps periodic;
};

struct Stopper final : Callback {
    explicit Stopper(int lastStep) : step(lastStep) {}

    std::string name() const override { return "stopper"; }
    void onEvaluateEnd(Trainer& trainer, const Results& /*results*/) override {
        if (trainer.state().step == step) stop.request_stop();
    }

    int step;
    std::stop_source stop;
};

Steps stepsKept(const std::filesystem::path& run, CheckpointKind kind) {
    Steps steps;
    for (const auto& each : listCheckpoints(run))
        if (each.kind == kind) steps.insert(each.step);
    return steps;
}

}

class RotationPropertyTest : public QObject {
    Q_OBJECT

private slots:
    void anySavesDeletesAndResumesFollowTheModel_data() {
        QTest::addColumn<unsigned>("seed");
        for (unsigned seed = 0; seed < 12; ++seed) QTest::addRow("%u", seed) << seed;
    }

    void anySavesDeletesAndResumesFollowTheModel() {
        QFETCH(unsigned, seed);
        constexpr int total = 12;
        std::mt19937 random(seed);
        const auto upTo = [&](unsigned most) { return static_cast<int>(1 + random() % most); };
        Model model{.max = static_cast<std::size_t>(upTo(3)), .topk = upTo(3)};
        for (int step = 0; step <= total; ++step) model.values.push_back(upTo(6) == 1 ? NAN : 1.0 * upTo(4));
        const Sandbox sandbox;
        const auto run = sandbox / "run";
        const Strings settings{
            "train.eval_every_n_batches=1",
            std::format("checkpoint={{every_n_batches: 1, max: {}, topk: {}}}", model.max, model.topk)};
        std::size_t evaluations = 0;
        const auto scripted = [&](const Results&) { return std::optional(model.values.at(++evaluations)); };
        for (int step = 0; step < total;) {
            const auto stopper = std::make_shared<Stopper>(std::min(step + upTo(4), total));
            const RunHooks hooks{
                .watcher = {stopper->stop.get_token()}, .callbacks = {stopper}, .monitor = {{"score", scripted}}};
            step == 0 ? sandbox.train("run", settings, hooks, 16) : resume({run}, hooks);
            while (step < stopper->step) model.add(++step);
            QCOMPARE(stepsKept(run, CheckpointKind::TopK), model.best);
            QCOMPARE(stepsKept(run, CheckpointKind::Periodic), model.periodic);
            for (const auto& each : listCheckpoints(run)) {
                if (each.resumable || upTo(4) > 1) continue;
                deleteCheckpoint(run, each.name);
                (each.kind == CheckpointKind::TopK ? model.best : model.periodic).erase(each.step);
            }
        }
        const auto unbroken = sandbox.train("unbroken", {}, {}, 16).folder;
        QCOMPARE(weightDistance(run / "checkpoints/last", unbroken / "checkpoints/last"), 0.0);
    }
};

TRAINYARD_SUITE(RotationPropertyTest)

}

#include "rotation_property_test.moc"
