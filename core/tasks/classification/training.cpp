#include "core/tasks/classification/training.h"

#include "core/tasks/classification/evaluation.h"
#include "core/tasks/classification/loss.h"
#include "core/tasks/classification/scoring.h"
#include "core/tasks/encoding.h"

#include <format>

namespace trainyard {
namespace {

class ClassificationTask final : public Task {
public:
    explicit ClassificationTask(const TaskContext& run) : m_run(run), m_settings(run.config.metrics) {}

    Batch batch(Rows rows, std::int64_t /*epoch*/) const override { return m_run.train.batch(rows, labelCount()); }

    double lossMass(Rows rows) const override {
        const auto& loss = m_run.loss;
        if (loss.multiLabel || loss.classWeights.empty()) return static_cast<double>(rows.size());
        double mass = 0;
        for (const auto row : rows) mass += loss.classWeights[m_run.train.labelsOf(row).front()];
        return mass;
    }

    std::int64_t outcomesPerRow() const override { return labelCount(); }

    Results batchMetrics(const std::vector<float>& logits, Rows rows, double threshold) const override {
        return trainyard::batchMetrics(scoresOf(logits, m_run.train, rows, m_run.labels), threshold);
    }

    Results epochMetrics(const std::vector<float>& logits, Rows rows, double threshold, double loss) const override {
        auto results = reportOn(scoresOf(logits, m_run.train, rows, m_run.labels), threshold, m_settings.topK).metrics;
        mergeResults(results, {{"loss", loss}});
        return results;
    }

    Measurement measure(Learner& learner, Split split, double threshold, const Watcher& watcher) const override {
        Evaluation evaluation{
            m_run.labels, threshold, m_settings.topK,
            predictRows(learner, m_run.rowsOf(split), m_run.labels, watcher, activityOf(split), m_run.peers)};
        if (split == Split::Validation && searchesThreshold())
            evaluation.threshold =
                searchThreshold(evaluation.scores, m_settings.thresholdSearch == "f1_macro").threshold;
        const auto report = evaluation.report();
        return {report.metrics, evaluation.threshold, {}, split == Split::Test ? toJson(evaluation, report) : Json()};
    }

    Strings metricNames(bool /*heldOut*/) const override {
        const std::vector<float> logits(labelCount());
        const Scores sample{labelCount(), m_run.labels.multiLabel, logits, std::vector<std::uint8_t>(logits.size())};
        if (searchesThreshold() && (!sample.usesThreshold() || m_run.valid.size() == 0))
            throw m_run.config.errorAt("metrics.threshold_search",
                                       m_run.valid.size() == 0
                                           ? "A threshold search needs validation rows"
                                           : "With more than two classes there is no threshold to search for",
                                       "Set metrics.threshold_search to none");
        return namesOf(reportOn(sample, 0.5, m_settings.topK).metrics);
    }

private:
    std::int64_t labelCount() const { return std::ssize(m_run.labels.names); }
    bool searchesThreshold() const { return m_settings.thresholdSearch != "none"; }

    TaskContext m_run;
    const MetricsConfig& m_settings;
};

class ClassificationPlan final : public TaskPlan {
public:
    explicit ClassificationPlan(const LabelSet& labels) : m_head(classificationHead(labels)) {}

    const Head& head() const override { return m_head; }
    std::unique_ptr<Task> start(const TaskContext& context) const override {
        return std::make_unique<ClassificationTask>(context);
    }
    std::string describeRows(const LabelSet& labels) const override {
        return countOf(labels.names.size(), "label") + (labels.multiLabel ? ", any number a row" : ", one a row");
    }

private:
    LabelHead m_head;
};

void warnOfUndefinedAuc(const LabelSet& labels, const Examples& rows, const char* split, Strings& warnings) {
    const auto counts = labelCounts(rows, labels.names.size());
    Strings undefined;
    for (std::size_t label = 0; label < counts.size(); ++label)
        if (counts[label] == 0 || counts[label] == std::ssize(rows)) undefined.push_back(labels.names[label]);
    if (!rows.empty() && !undefined.empty())
        warnings.push_back(std::format("None or all of the {} rows have {}, so the mean AUC leaves {} out", split,
                                       listOf(undefined), undefined.size() == 1 ? "it" : "them"));
}

}

LabelHead classificationHead(const LabelSet& labels) {
    return LabelHead({.labels = labels.names,
                      .problemType = labels.multiLabel ? "multi_label_classification" : "single_label_classification"});
}

PreparedTask prepareClassification(const TaskSetup& setup) {
    const auto& dataset = setup.dataset;
    const auto& labels = dataset.labels;
    PreparedTask prepared{.plan = std::make_shared<ClassificationPlan>(labels),
                          .loss = classificationLoss(setup.config, labels, dataset.train)};
    settleMaxLength(setup.config, setup.model);
    const auto encode = [&](const Examples& rows) {
        return EncodedRows(rows, setup.model.tokenizer, setup.config.data.maxLength, setup.watcher);
    };
    prepared.train = encode(dataset.train);
    prepared.valid = encode(dataset.valid);
    prepared.test = encode(dataset.test);
    if (labels.multiLabel) prepared.newHeadBias = priorLogits(prepared.loss, labels, dataset.train);
    warnOfUndefinedAuc(labels, dataset.valid, "validation", prepared.warnings);
    warnOfUndefinedAuc(labels, dataset.test, "test", prepared.warnings);
    return prepared;
}

}
