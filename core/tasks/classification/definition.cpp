#include "core/tasks/classification/definition.h"

#include "core/data/labels.h"
#include "core/tasks/classification/label_checks.h"
#include "core/tasks/classification/predictor.h"
#include "core/tasks/classification/reading.h"
#include "core/tasks/classification/recipe_hints.h"
#include "core/tasks/classification/training.h"

namespace trainyard {
namespace {

class Classification final : public TaskDefinition {
public:
    std::vector<TaskName> names() const override {
        // With several labels a row nearly every cell is right, so accuracy says little.
        return {{.name = "single_label",
                 .loggedMetrics = {"accuracy", "f1_macro", "auc"},
                 .plottedMetrics = {"accuracy", "f1_macro"}},
                {.name = "multi_label",
                 .loggedMetrics = {"accuracy", "f1_macro", "auc", "f1_micro"},
                 .plottedMetrics = {"f1_micro", "f1_macro"}}};
    }

    // Any column can be read as labels.
    Recognition recognize(TrainingFile& /*file*/) const override {
        return {.fit = Fit::Possible, .reason = "the rows hold texts with labels"};
    }
    void proposeSettings(TrainingFile& file, Config& config) const override {
        proposeLabelColumns(file.takeTable(), config.data);
    }
    Dataset readData(TrainingFile& file) const override { return loadLabelledDataset(file); }
    Strings answerWarnings(const Dataset& dataset) const override { return warningsOfLabels(dataset); }

    PreparedTask prepare(const TaskSetup& setup) const override { return prepareClassification(setup); }
    RecipeHints recipeHints(const Config& config, const Dataset& dataset, const ModelSource& model) const override {
        return classificationHints(config, dataset, model);
    }

    bool isTaskOf(const ModelSource& model) const override { return isClassifier(model); }
    std::unique_ptr<TaskPredictor> makePredictor(const PredictorSetup& setup) const override {
        return std::make_unique<ClassificationPredictor>(setup);
    }

    void adoptLabels(Dataset& dataset, const std::string& task, const Strings& labels) const override {
        TaskDefinition::adoptLabels(dataset, task, labels);
        dataset.labels.multiLabel = task == "multi_label";
        checkEnoughLabels(dataset.labels);
    }
};

}

const TaskDefinition& classificationTask() {
    static const Classification task;
    return task;
}

}
