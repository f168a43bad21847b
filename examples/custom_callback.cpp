// Trains the embedded example from C++, with a callback and a monitor of its own.
// Usage: custom_callback RUN_FOLDER
#include "core/config/config_file.h"
#include "core/config/example.h"
#include "core/session/session.h"
#include "core/train/trainer.h"

#include <iostream>

using namespace trainyard;

namespace {

// Ends the run once the validation accuracy has been good enough twice. The count survives a resume.
class GoodEnough final : public Callback {
public:
    std::string name() const override { return "good_enough"; }

    void onEvaluateEnd(Trainer& trainer, const Results& results) override {
        if (valueOf(results, "valid_accuracy").value_or(0) < 0.7 || ++m_times < 2) return;
        trainer.log("That is good enough");
        trainer.finishEarly();
    }

    Json onSaveCheckpoint() const override { return m_times; }
    void onLoadCheckpoint(const Json& state) override { m_times = state.get<int>(); }

private:
    int m_times = 0;
};

// Ranks checkpoints by the lower of precision and recall. An evaluation that gives nothing is not ranked.
std::optional<double> weakerSide(const Results& results) {
    const auto precision = valueOf(results, "valid_precision_macro");
    const auto recall = valueOf(results, "valid_recall_macro");
    if (!precision || !recall) return std::nullopt;
    return std::min(*precision, *recall);
}

void print(const Event& event) {
    if (const auto* message = std::get_if<MessageEvent>(&event)) std::cerr << message->text << '\n';
}

}

int main(int argc, char** argv) {
    try {
        const RunHooks hooks{.onEvent = print,
                             .callbacks = {std::make_shared<GoodEnough>()},
                             .monitor = DerivedMetric{.name = "weaker_side", .compute = weakerSide}};
        const auto run = train({.config = loadConfig(unpackExample()), .folder = argc > 1 ? argv[1] : ""}, hooks);
        std::cout << run.info.steps << " of " << run.info.totalSteps << " steps\n";
        if (run.best) std::cout << run.best->name << '\n';
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
