#include "core/tasks/preference/definition.h"

#include "core/config/values.h"
#include "core/tasks/chat/settling.h"
#include "core/tasks/preference/predictor.h"
#include "core/tasks/preference/reading.h"
#include "core/tasks/preference/training.h"

namespace trainyard {
namespace {

class Preference final : public TaskDefinition {
public:
    std::vector<TaskName> names() const override {
        return {{.name = "preference",
                 .loggedMetrics = {"reward_accuracy", "reward_margin"},
                 .plottedMetrics = {"reward_accuracy"}}};
    }
    bool needsDecoder() const override { return true; }
    // The reference model is this one with its adapter switched off.
    bool needsAdapter() const override { return true; }

    Recognition recognize(TrainingFile& file) const override { return recognizePreference(file); }
    void proposeSettings(TrainingFile& file, Config& config) const override { proposePreferenceSettings(file, config); }
    Table previewTable(TrainingFile& file) const override { return previewPreferenceTable(file); }
    Dataset readData(TrainingFile& file) const override { return loadPreferenceDataset(file); }
    void readTexts(const std::filesystem::path& file, const DataConfig& settings, Strings& warnings,
                   const RowSink& take) const override {
        loadPreferencePrompts(file, settings, warnings, take);
    }
    Json storeAnnotation(const Example& row) const override { return storePreferenceRow(row); }
    Annotation restoreAnnotation(const Json& stored, std::string_view /*text*/) const override {
        return restorePreferenceRow(stored);
    }

    Strings answerColumns(const LabelSet& /*labels*/) const override { return {"chosen", "rejected"}; }
    Strings answerCells(const Example& row, const LabelSet& /*labels*/) const override {
        const auto& pair = *preferenceRowOf(row);
        return {pair.chosen.front().content, pair.rejected.front().content};
    }

    PreparedTask prepare(const TaskSetup& setup) const override { return preparePreference(setup); }
    RecipeHints recipeHints(const Config& /*config*/, const Dataset& /*dataset*/,
                            const ModelSource& /*model*/) const override {
        return {.headline = "reward_accuracy", .hasProbe = false, .rateFactor = 0.1};
    }

    // Such a model's files are those of any chat model.
    bool isTaskOf(const ModelSource& /*model*/) const override { return false; }
    std::unique_ptr<TaskPredictor> makePredictor(const PredictorSetup& setup) const override {
        return std::make_unique<PreferencePredictor>(setup);
    }

    std::map<std::string, std::string> sharedSettings(const Config& config, const Dataset& /*dataset*/) const override {
        auto settings = sharedTemplateSettings(config);
        settings["train.preference_beta"] = yamlValue(config, fieldFor("train.preference_beta"));
        return settings;
    }
};

}

const TaskDefinition& preferenceTask() {
    static const Preference task;
    return task;
}

}
