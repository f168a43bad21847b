#include "core/tasks/chat/definition.h"

#include "core/tasks/chat/headline.h"
#include "core/tasks/chat/predictor.h"
#include "core/tasks/chat/reading.h"
#include "core/tasks/chat/settling.h"
#include "core/tasks/chat/training.h"

namespace trainyard {
namespace {

// How many rows an evaluation should reply to. The shorter their answers, the more.
std::size_t affordableReplies(const Examples& rows) {
    constexpr std::size_t mostBytes = 10'000;
    std::size_t bytes = 1;
    for (const auto& row : rows)
        if (!row.targets.empty()) bytes += row.targets.front().size();
    return std::clamp<std::size_t>(mostBytes * rows.size() / bytes, 24, 200);
}

class Chat final : public TaskDefinition {
public:
    std::vector<TaskName> names() const override {
        return {{.name = "chat",
                 .loggedMetrics = {"perplexity", "exact_match", "rougeL"},
                 .plottedMetrics = {"exact_match", "rougeL", "perplexity"}}};
    }
    bool needsDecoder() const override { return true; }

    Recognition recognize(TrainingFile& file) const override { return recognizeChat(file); }
    void proposeSettings(TrainingFile& file, Config& config) const override { proposeChatSettings(file, config); }
    Table previewTable(TrainingFile& file) const override { return previewChatTable(file); }
    Dataset readData(TrainingFile& file) const override { return loadChatDataset(file); }
    void readTexts(const std::filesystem::path& file, const DataConfig& settings, Strings& warnings,
                   const RowSink& take) const override {
        loadChatPrompts(file, settings, warnings, take);
    }
    Json storeAnnotation(const Example& row) const override { return storeChatRow(row); }
    Annotation restoreAnnotation(const Json& stored, std::string_view /*text*/) const override {
        return restoreChatRow(stored);
    }

    PreparedTask prepare(const TaskSetup& setup) const override { return prepareChat(setup); }
    RecipeHints recipeHints(const Config& /*config*/, const Dataset& dataset,
                            const ModelSource& /*model*/) const override {
        const auto mostDecoded = affordableReplies(dataset.valid);
        RecipeHints hints{.headline = chatHeadlineOf(dataset).metric, .hasProbe = false};
        if (dataset.valid.size() > mostDecoded && !dataset.settings.plainText.value_or(false))
            hints.choices.push_back({"generation.eval_sources", std::to_string(mostDecoded),
                                     "replying to every validation row would take long"});
        return hints;
    }

    bool isTaskOf(const ModelSource& model) const override { return model.spec.isDecoder(); }
    std::unique_ptr<TaskPredictor> makePredictor(const PredictorSetup& setup) const override {
        return std::make_unique<ChatPredictor>(setup);
    }

    std::map<std::string, std::string> sharedSettings(const Config& config, const Dataset& /*dataset*/) const override {
        return sharedTemplateSettings(config);
    }
};

}

const TaskDefinition& chatTask() {
    static const Chat task;
    return task;
}

}
