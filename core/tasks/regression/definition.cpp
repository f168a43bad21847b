#include "core/tasks/regression/definition.h"

#include "core/data/columns.h"
#include "core/tasks/regression/head.h"
#include "core/tasks/regression/layout.h"
#include "core/tasks/regression/predictor.h"
#include "core/tasks/regression/reading.h"
#include "core/tasks/regression/recognition.h"
#include "core/tasks/regression/training.h"

#include <format>

namespace trainyard {
namespace {

class Regression final : public TaskDefinition {
public:
    std::vector<TaskName> names() const override {
        return {{.name = "regression",
                 .loggedMetrics = {"spearman", "pearson", "mae", "rmse"},
                 .plottedMetrics = {"spearman", "rmse"}}};
    }

    Recognition recognize(TrainingFile& file) const override { return recognizeRegression(file); }

    void proposeSettings(TrainingFile& file, Config& config) const override {
        auto& data = config.data;
        const auto table = previewTable(file);
        config.task = "regression";
        try {
            data = withScoreColumns(table, data);
        } catch (const InputError&) {
            // The user picks the texts among the columns.
            if (const auto score = findScoreColumn(table, data)) data.label = {referenceTo(table, *score)};
        }
        if (table.delimited) data.header = table.hasHeader;
    }

    Table previewTable(TrainingFile& file) const override {
        auto table = file.takeTable();
        Strings shownWithTheData;
        settleScoreHeader(table, file.config().data, shownWithTheData);
        return table;
    }

    Dataset readData(TrainingFile& file) const override { return loadScoredDataset(file); }
    void readTexts(const std::filesystem::path& file, const DataConfig& settings, Strings& warnings,
                   const RowSink& take) const override {
        loadTextsToScore(file, settings, warnings, take);
    }

    Json storeAnnotation(const Example& row) const override { return trueValue(row); }
    Annotation restoreAnnotation(const Json& stored, std::string_view /*text*/) const override {
        return Annotation::of(stored.get<double>());
    }

    Strings answerColumns(const LabelSet& /*labels*/) const override { return {"score"}; }
    Strings answerCells(const Example& row, const LabelSet& /*labels*/) const override {
        return {std::format("{}", trueValue(row))};
    }

    PreparedTask prepare(const TaskSetup& setup) const override { return prepareRegression(setup); }
    RecipeHints recipeHints(const Config& /*config*/, const Dataset& /*dataset*/,
                            const ModelSource& model) const override {
        return {.headline = "spearman",
                .headlineReason = "it says how well the rows are ordered, in any units",
                .headIsTrained = hasRegressionHead(model.config)};
    }

    bool isTaskOf(const ModelSource& model) const override { return hasRegressionHead(model.config); }
    std::unique_ptr<TaskPredictor> makePredictor(const PredictorSetup& setup) const override {
        return makeRegressionPredictor(setup);
    }
};

}

const TaskDefinition& regressionTask() {
    static const Regression task;
    return task;
}

}
