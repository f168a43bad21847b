#include "core/train/plan.h"

#include "core/base/numbers.h"
#include "core/base/platform.h"
#include "core/config/config_file.h"
#include "core/config/values.h"
#include "core/models/weights.h"
#include "core/tasks/choice.h"
#include "core/tasks/kept_rows.h"
#include "core/text/scripts.h"
#include "core/train/auto_recipe.h"
#include "core/train/base_model.h"
#include "core/train/compute.h"
#include "core/train/decoder_recipe.h"
#include "core/train/folds.h"
#include "core/train/memory_check.h"
#include "core/train/run_identity.h"
#include "core/train/training_spec.h"

#include <format>

namespace trainyard {
namespace {

void settleMonitors(Plan& plan, const PlanOptions& options) {
    auto& config = plan.config;
    const auto task = makeTask(plan);
    auto& measured = plan.metrics.measured;
    for (const auto& name : task->metricNames(true))
        if (plan.validates()) measured.push_back("valid_" + name);
    std::ranges::copy(task->metricNames(false), std::back_inserter(measured));
    plan.metrics.derived = compileFormulas(config.metrics.derived, plan.metrics.measured);
    if (options.monitor) {
        plan.metrics.derived.push_back(*options.monitor);
        config.checkpoint.monitor = options.monitor->name;
    }

    Strings unused;
    const auto warningsIf = [&](bool used) -> Strings& { return used ? plan.warnings : unused; };
    const auto& stopping = config.earlyStopping;
    const auto& schedule = config.schedule;
    plan.checkpointMonitor =
        plan.metrics.monitor("checkpoint.monitor", config.checkpoint.monitor, config.checkpoint.largerBetter,
                             warningsIf(plan.keepsBest()), options.previousMonitor);
    plan.stoppingMonitor = plan.metrics.monitor(
        "early_stopping.monitor", stopping.monitor,
        stopping.mode == "auto" ? std::nullopt : std::optional(stopping.mode == "max"), warningsIf(stopping.enabled));
    plan.plateauMonitor = plan.metrics.monitor("schedule.plateau.monitor", schedule.plateau.monitor, std::nullopt,
                                               warningsIf(waitsForPlateau(schedule)));
}

void warnOfOddSettings(Plan& plan) {
    const auto& config = plan.config;
    const auto warn = [&](bool condition, const std::string& text) {
        if (condition) plan.warnings.push_back(text);
    };
    warn(config.checkpoint.topk != 0 && !plan.validates(),
         "There is no validation data, so checkpoint.topk keeps no checkpoint. Set data.valid or data.valid_fraction");
    warn(
        baseKnowsHeldOutRows(plan),
        "model.base was trained on this file, so it knows the rows that are held out of it, and the valid_ scores will "
        "be too high. Set data.valid to rows that it has not seen, or start from the model that it started from");
    warn(!plan.keepsBest() && !config.checkpoint.last &&
             config.checkpoint.everyNEpochs + config.checkpoint.everyNBatches + config.checkpoint.everyNSteps == 0,
         "These checkpoint settings save nothing, so the trained model will be lost");
    for (const auto& [key, period] : {std::pair{"checkpoint.every_n_batches", config.checkpoint.everyNBatches},
                                      {"train.eval_every_n_batches", config.train.evalEveryNBatches}})
        warn(period > plan.steps.batchesPerEpoch,
             std::format("{} is {}, but the count starts again after each epoch's {}, so it never fires", key, period,
                         plan.steps.batchesPerEpoch));
    warn(config.data.fold > 0 && !config.data.valid.empty(), "data.fold has no effect, since data.valid is set");
    warn(plan.steps.warmup > plan.steps.total,
         std::format("The warm-up of {} updates is longer than the run of {}", plan.steps.warmup, plan.steps.total));
    // Rows in windows lose their gaps and not their ends, of which the task has warned.
    warn(plan.train.rowsCut() * 100 > plan.train.size() && plan.train.rowsInWindows() == 0,
         std::format("data.max_length cuts {} of the {} training rows to {} tokens{}",
                     formatCount(plan.train.rowsCut()), formatCount(plan.train.size()), config.data.maxLength,
                     plan.task->otherLengthLimit(config)));
    for (const auto& field : fields())
        warn(!field.has(Field::ForSite) && !field.has(Field::ForCoordinator) && field.section() != "federation" &&
                 !field.matters(config) && yamlValue(config, field) != yamlValue({}, field),
             std::format("{} has no effect on the task {}", field.key, config.task));
}

void warnOfUnknownScript(Plan& plan, const Examples& rows) {
    constexpr std::size_t sampledRows = 500;
    if (!plan.model.isPretrained()) return;  // its vocabulary is learnt from the rows
    std::vector<std::string_view> texts;
    for (std::size_t row = 0; row < rows.size(); row += 1 + rows.size() / sampledRows)
        std::ranges::copy(rows[row].sources(), std::back_inserter(texts));
    const auto script = scriptUnknownTo(plan.model.tokenizer, texts);
    const auto multilingual = plan.model.spec.isDecoder() ? multilingualDecoderName : multilingualModelName;
    if (!script || plan.config.model.base == multilingual) return;
    plan.suggestedBase = multilingual;
    plan.warnings.push_back(std::format("Much of the text is in the {} script, which {} hardly knows. Set model.base "
                                        "to a multilingual model, such as {}",
                                        *script, plan.config.model.base, plan.suggestedBase));
}

void settlePlainAdapter(Plan& plan) {
    RecipeChooser chooser(plan.config);
    chooseAdapter(chooser, plan.config, plan.model.spec);
    const auto& lora = plan.config.model.lora;
    if (lora.enabled && !chooser.isSet("model.lora.enabled"))
        plan.notes.push_back(std::format("LoRA: rank {} on {}. To tune all weights, set model.lora.enabled to false",
                                         lora.rank, join(lora.targets, ", ")));
}

// A decoder's recipe is returned, to be finished once the rows are prepared.
std::unique_ptr<DecoderRecipe> settleRecipe(Plan& plan, const Dataset& dataset, const PlanOptions& options) {
    auto& config = plan.config;
    const bool isAuto = usesAutoRecipe(config, config.task);
    if (const auto key = settingThatImpliesPlain(config);
        key && !isAuto && config.train.recipe.empty() && !config.federation.enabled)
        plan.notes.push_back(std::format("Hint: {} is set, so the recipe is plain. With train.recipe: auto, the "
                                         "settings that you leave unset are chosen from the data",
                                         *key));
    if (config.federation.enabled && config.train.recipe == "auto")
        plan.notes.emplace_back("The recipe is plain, because all members of a federation have to train alike");
    std::unique_ptr<DecoderRecipe> unfinished;
    if (!options.settingsAreResolved) {
        if (plan.model.spec.isDecoder() && isAuto)
            unfinished = std::make_unique<DecoderRecipe>(plan, dataset);
        else if (plan.model.spec.isDecoder())
            settlePlainAdapter(plan);
        else if (isAuto)
            plan.choices = applyAutoRecipe(config, dataset, plan.model);
    }
    config.train.recipe = isAuto ? "auto" : "plain";
    if (taskNamed(config.task).needsAdapter() && !config.model.lora.enabled)
        throw config.errorAt(
            "model.lora.enabled",
            std::format("The task {} needs LoRA, since it compares the model with its adapters off", config.task),
            "Leave out model.lora.enabled");
    return unfinished;
}

void checkOpeningStages(const Plan& plan, const RecipeHints& hints) {
    const auto& config = plan.config;
    const auto& train = config.train;
    if (config.federation.enabled && (train.baseline != "none" || train.folds > 0))
        throw config.errorAt("federation.enabled", "A federation has no baseline or cross-validation",
                             "Leave out train.baseline and train.folds");
    if (config.federation.enabled && config.model.pooling == "mean")
        throw config.errorAt("model.pooling", "A federation has no mean pooling, which this model would have",
                             "Set model.pooling to first at every site, which trains a new head");
    if (train.baseline == "probe" && !hints.hasProbe)
        throw config.errorAt("train.baseline", std::format("The task {} has no probe", config.task),
                             "Set train.baseline to untuned or none");
    if (train.folds == 0) return;
    const auto refuse = [&](const std::string& fault, const std::string& remedy) {
        return config.errorAt("train.folds", std::format("train.folds is {}, but {}", train.folds, fault), remedy);
    };
    if (!fieldFor("train.folds").mattersToTask(config))
        throw refuse(std::format("the task {} is not cross-validated", config.task), "Leave it out");
    if (plan.valid.size() > 0)
        throw refuse("there are validation rows", "Leave out either it, or data.valid and data.valid_fraction");
    if (waitsForPlateau(config.schedule))
        throw refuse("a fold has no validation score for the plateau schedule to watch", "Leave out either");
    if (train.folds < 2 || train.folds > plan.dataRows())
        throw refuse("every fold needs rows to train on and rows to hold out",
                     std::format("Use 0, or from 2 to {}", std::max<std::int64_t>(2, plan.dataRows())));
}

void prepareTask(Plan& plan, const Dataset& dataset, const Watcher& watcher) {
    auto prepared = taskNamed(plan.config.task).prepare({plan.config, plan.model, dataset, watcher});
    plan.task = std::move(prepared.plan);
    plan.train = std::move(prepared.train);
    plan.valid = std::move(prepared.valid);
    plan.test = std::move(prepared.test);
    plan.training.loss = std::move(prepared.loss);
    plan.rowsFromCorrections = dataset.addedRows;
    plan.addedRows = dataset.addedRows + prepared.addedRows;
    plan.newHeadBias = std::move(prepared.newHeadBias);
    plan.warnings.insert(plan.warnings.end(), prepared.warnings.begin(), prepared.warnings.end());
    plan.notes.insert(plan.notes.end(), prepared.notes.begin(), prepared.notes.end());
    fillReleasedMembers(plan);
}

void fill(Plan& plan, const Watcher& watcher, const PlanOptions& options) {
    auto& config = plan.config;
    parseConfig(toYaml(config), {});  // a Config made in C++ has not met the field table's checks yet
    plan.compute = settleCompute(config, plan.warnings, plan.group->localRank);
    watcher.report({"Reading the data"});
    const auto own = options.dataset ? Dataset() : readPlannedData(config, watcher);
    const auto& dataset = options.dataset ? *options.dataset : own;
    plan.warnings.insert(plan.warnings.end(), dataset.warnings.begin(), dataset.warnings.end());
    plan.notes.insert(plan.notes.end(), dataset.notes.begin(), dataset.notes.end());
    plan.corrections = dataset.corrections;
    plan.labels = dataset.labels;
    config.task = taskOfDataset(config, dataset);
    plan.taskReason = dataset.taskReason;
    config.name = config.runName();

    plan.model = openBaseModel(config, dataset.train, watcher, options);
    if (config.data.readsAsFirstRelease()) useFirstReleaseTokenTypes(plan.model);
    plan.warnings.insert(plan.warnings.end(), plan.model.warnings.begin(), plan.model.warnings.end());
    warnOfUnknownScript(plan, dataset.train);
    const auto recipe = settleRecipe(plan, dataset, options);
    config.data = dataset.settings;
    settlePrecision(config, plan.model.spec, plan.compute);
    plan.training = trainingSpecFor(config, plan.model.spec);
    prepareTask(plan, dataset, watcher);
    if (recipe) plan.choices = recipe->finish();
    // A decoder's length is fitted to the training rows, and is no limit on its use.
    if (!plan.model.spec.isDecoder()) plan.model.savedMaxLength = config.data.maxLength;
    const auto hints = taskNamed(config.task).recipeHints(config, dataset, plan.model);
    plan.headline = hints.headline;
    checkOpeningStages(plan, hints);
    plan.foldOfRow = foldsBeforeCorrections(plan, dataset, watcher);
    plan.steps = countSteps(config, plan.train.size());
    if (config.schedule.stepCount == "exact") config.train.epochs = plan.steps.epochs;
    checkMemory(plan, availableMemoryBytes());

    settleMonitors(plan, options);
    warnOfOddSettings(plan);
    if (options.keepsRows)
        plan.keptRows = std::make_shared<const KeptRows>(
            KeptRows{.task = config.task,
                     .valid = dataset.valid,
                     .test = dataset.test,
                     .crossValidated = config.train.folds > 0
                                           ? Examples(dataset.train.begin(), dataset.train.end() - dataset.addedRows)
                                           : Examples()});
    if (!options.postponesWeights) fetchWeights(plan, watcher);
}

}

Plan makePlan(Config config, const Watcher& watcher, const PlanOptions& options) {
    Plan plan{.config = std::move(config), .group = options.group};
    plan.warnings = plan.config.notices;
    locatingErrors(plan.config, [&] { fill(plan, watcher, options); });
    return plan;
}

void fetchWeights(Plan& plan, const Watcher& watcher) {
    const auto warnings = locatingErrors(plan.config, [&] { return fetchWeights(plan.model, watcher); });
    plan.warnings.insert(plan.warnings.end(), warnings.begin(), warnings.end());
}

std::string vocabularyOf(const Examples& rows, std::string_view alsoFrom) {
    return learnWordPiece(vocabularyTexts(rows, alsoFrom));
}

std::unique_ptr<Task> makeTask(const Plan& plan) {
    return plan.task->start({.config = plan.config,
                             .labels = plan.labels,
                             .train = plan.train,
                             .valid = plan.valid,
                             .test = plan.test,
                             .loss = plan.training.loss,
                             .peers = *plan.group});
}

LearnerSpec learnerSpecOf(const Plan& plan) {
    LearnerSpec spec{.encoder = plan.model.spec,
                     .training = plan.training,
                     .compute = plan.compute,
                     .seed = static_cast<std::uint64_t>(plan.config.seed),
                     .quantization = quantizationNamed(plan.config.model.quantize)};
    if (const auto rate = plan.config.model.dropout) {
        auto& encoder = spec.encoder;
        encoder.hiddenDropout = encoder.attentionDropout = encoder.headDropout = *rate;
        for (auto* onlyInSomeFamilies : {&encoder.attentionOutputDropout, &encoder.headInputDropout,
                                         &encoder.embeddingDropout, &encoder.activationDropout})
            if (*onlyInSomeFamilies > 0) *onlyInSomeFamilies = *rate;
        encoder.encoderEmbeddingDropout.reset();
    }
    return spec;
}

std::unique_ptr<Learner> makeLearner(Plan& plan) {
    return locatingErrors(plan.config, [&] {
        return loadLearner(plan.model, plan.task->head(), learnerSpecOf(plan), plan.notes, plan.newHeadBias);
    });
}

}
