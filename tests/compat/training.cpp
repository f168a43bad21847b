// Trains with a callback, stops, resumes and predicts. Most of what it uses comes in through other headers' includes.
#include "core/config/config_file.h"
#include "core/predict/predictor.h"
#include "core/train/session.h"
#include "core/train/trainer.h"
#include "programs.h"

using namespace trainyard;

namespace {

class Observer final : public Callback {
public:
    std::string name() const override { return "observer"; }

    void onTrainBegin(Trainer& trainer) override {
        const Plan& plan = trainer.plan();
        CHECK(plan.labels.names == Strings{"bus", "ferry", "tram"});
        CHECK(plan.labelCount() == 3 && plan.train.size() == 24 && plan.valid.size() == 6);
        CHECK(plan.steps.batchesPerEpoch == 6 && plan.steps.total == 60);
        CHECK(!plan.infilling && plan.validates() && plan.group->seat.ranksOnHost == 1);
    }

    void onTrainBatchBegin(Trainer& /*trainer*/, const Batch& batch) override {
        CHECK(batch.rows() == 4 && batch.targets.size() == 12 && batch.outputsOf(0) == 1);
        CHECK(batch.surroundings.rowsBefore == 0 && batch.pooling == Pooling::None);
    }

    void onTrainBatchEnd(Trainer& trainer, const BatchOutcome& outcome) override {
        CHECK(outcome.rows == 4 && outcome.update.has_value() && outcome.pooledBytes == 0);
        CHECK(trainer.batchesTrained() == ++batches);
        if (batches == 8) stop.request_stop();
    }

    void onEvaluateEnd(Trainer& /*trainer*/, const Results& results) override {
        accuracy = valueOf(results, "valid_accuracy").value_or(-1);
    }

    Json onSaveCheckpoint() const override { return batches; }
    void onLoadCheckpoint(const Json& state) override { batches = state.get<int>(); }

    int batches = 0;
    double accuracy = -1;
    std::stop_source stop;
};

void predict(const std::filesystem::path& folder) {
    Predictor predictor(folder / "run");
    CHECK(!predictor.writes() && predictor.sourceCount() == 1);
    const auto predictions = predictor.predict({exampleOf({"3 road wheels"}), exampleOf({"5 water deck"})});
    CHECK(predictions.size() == 2 && predictions[0].probabilities.size() == 3 && predictions[0].text.empty());
    CHECK(predictor.labels().names.at(predictions[0].labels.at(0)) == "bus");
    CHECK(predictor.labels().names.at(predictions[1].labels.at(0)) == "ferry");

    Strings warnings;
    const Evaluation evaluation = predictor.evaluate(predictor.readAnswered(folder / "valid.csv", warnings));
    CHECK(valueOf(evaluation.report().metrics, "accuracy") == 1.0);
}

}

void trainAndPredict(const std::filesystem::path& folder) {
    int steps = 0;
    const auto count = [&](const Event& event) { steps += std::holds_alternative<StepEvent>(event); };
    const auto first = std::make_shared<Observer>();
    const RunSummary stopped = train({loadConfig(writeProject(folder)), folder / "run"},
                                     {.watcher = {.stop = first->stop.get_token()}, .callbacks = {first}});
    CHECK(stopped.info.steps == 8);

    const auto second = std::make_shared<Observer>();
    const RunSummary finished = resume({.folder = folder / "run"}, {.onEvent = count, .callbacks = {second}});
    CHECK(finished.info.steps == 60 && finished.best.has_value());
    CHECK(steps == 52 && second->batches == 60 && second->accuracy == 1);
    predict(folder);
}
