#include "core/tasks/classification/evaluation.h"

#include "core/store/events.h"
#include "core/tasks/classification/thresholds.h"

namespace trainyard {

Json toJson(const Evaluation& evaluation, const Report& report) {
    constexpr std::int64_t largestMatrix = 2000;
    const auto& scores = evaluation.scores;
    Json json{{"rows", scores.rows()},
              {"threshold", scores.usesThreshold() ? Json(evaluation.threshold) : Json()},
              {"metrics", toJson(report.metrics)},
              {"labels", Json::array()}};
    for (std::size_t i = 0; i < report.labels.size(); ++i) {
        const auto& label = report.labels[i];
        json["labels"].push_back({{"label", evaluation.labels.names[i]},
                                  {"precision", label.precision},
                                  {"recall", label.recall},
                                  {"f1", label.f1},
                                  {"auc", label.auc},
                                  {"support", label.support}});
    }
    if (!scores.thresholds.empty()) json["thresholds"] = toJson(thresholdsByName(scores.thresholds, evaluation.labels));
    if (!scores.multiLabel && scores.labels <= largestMatrix)
        json["confusion"] = confusionMatrix(scores, evaluation.threshold);
    return json;
}

}
