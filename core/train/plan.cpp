#include "core/train/plan.h"

#include "core/base/files.h"
#include "core/base/numbers.h"
#include "core/base/platform.h"
#include "core/config/config_file.h"
#include "core/config/values.h"
#include "core/models/weights.h"
#include "core/store/checkpoints.h"
#include "core/train/compute.h"
#include "core/train/memory_check.h"
#include "core/train/task.h"
#include "core/train/training_spec.h"

#include <format>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t usualMaxLength = 256;

ModelSource findModel(Config& config, const Examples& rows, const Watcher& watcher, const PlanOptions& options) {
    if (!options.modelStandIn.empty()) return openModel(options.modelStandIn.string(), "", watcher);
    auto& base = config.model.base;
    if (base != scratchModelName) {
        if (fs::is_directory(base)) base = resolvePath(modelFolderOf(base)).string();
        return openModel(base, options.modelRevision, watcher);
    }
    auto model = scratchModel(options.vocabulary.empty() ? vocabularyOf(rows) : options.vocabulary);
    if (config.generates())
        model.spec.initialDeviation = 0.1;  // from BERT's 0.02, so narrow a model is slow to learn to copy
    return model;
}

void settleMaxLength(Config& config, const ModelSource& model) {
    auto& length = config.data.maxLength;
    if (length == 0) length = std::min(usualMaxLength, model.longestInput());
    const bool pairs = config.data.textPair.has_value();
    const auto least = model.tokenizer.specialCount(pairs) + (pairs ? 2 : 1);
    if (length > model.longestInput())
        throw config.errorAt(
            "data.max_length",
            std::format("data.max_length is {}, but this model takes at most {} tokens", length, model.longestInput()),
            std::format("Use {} or less", model.longestInput()));
    if (length < least)
        throw config.errorAt("data.max_length",
                             std::format("data.max_length is {}, which leaves no room for text", length),
                             std::format("Use {} or more", least));
}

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
                                               warningsIf(schedule.type == "plateau" || schedule.second == "plateau"));
}

void warnOfUndefinedAuc(Plan& plan, const Examples& rows, const char* split) {
    const auto counts = labelCounts(rows, plan.labels.names.size());
    Strings undefined;
    for (std::size_t label = 0; label < counts.size(); ++label)
        if (counts[label] == 0 || counts[label] == std::ssize(rows)) undefined.push_back(plan.labels.names[label]);
    if (!rows.empty() && !undefined.empty())
        plan.warnings.push_back(std::format("None or all of the {} rows have {}, so the mean AUC leaves {} out", split,
                                            listOf(undefined), undefined.size() == 1 ? "it" : "them"));
}

void warnOfOddSettings(Plan& plan) {
    const auto& config = plan.config;
    const auto warn = [&](bool condition, const std::string& text) {
        if (condition) plan.warnings.push_back(text);
    };
    warn(config.checkpoint.topk != 0 && !plan.validates(),
         "There is no validation data, so checkpoint.topk keeps no checkpoint. Set data.valid or data.valid_fraction");
    warn(!plan.keepsBest() && !config.checkpoint.last &&
             config.checkpoint.everyNEpochs + config.checkpoint.everyNBatches + config.checkpoint.everyNSteps == 0,
         "These checkpoint settings save nothing, so the trained model will be lost");
    for (const auto& [key, period] : {std::pair{"checkpoint.every_n_batches", config.checkpoint.everyNBatches},
                                      {"train.eval_every_n_batches", config.train.evalEveryNBatches}})
        warn(period > plan.steps.batchesPerEpoch,
             std::format("{} is {}, but the count starts again after each epoch's {}, so it never fires", key, period,
                         plan.steps.batchesPerEpoch));
    warn(plan.steps.warmup > plan.steps.total,
         std::format("The warm-up of {} updates is longer than the run of {}", plan.steps.warmup, plan.steps.total));
    warn(plan.train.rowsCut() * 100 > plan.train.size(),
         std::format("data.max_length cuts {} of the {} training rows to {} tokens{}",
                     formatCount(plan.train.rowsCut()), formatCount(plan.train.size()), config.data.maxLength,
                     plan.infilling ? std::format(", or data.max_target_length to {}", config.data.maxTargetLength)
                                    : ""));
    for (const auto& field : fields())
        warn(!field.has(Field::ForSite) && !field.has(Field::ForCoordinator) && field.section() != "federation" &&
                 !field.matters(config) && yamlValue(config, field) != yamlValue({}, field),
             std::format("{} has no effect on the task {}", field.key, config.task));
}

void encodeLabelled(Plan& plan, const Dataset& dataset, const Watcher& watcher) {
    settleMaxLength(plan.config, plan.model);
    const auto encode = [&](const Examples& rows) {
        return EncodedRows(rows, plan.model.tokenizer, plan.config.data.maxLength, watcher);
    };
    plan.train = encode(dataset.train);
    plan.valid = encode(dataset.valid);
    plan.test = encode(dataset.test);
    if (plan.labels.multiLabel) plan.newHeadBias = priorLogits(plan.training.loss, plan.labels, dataset.train);
}

void encodePairs(Plan& plan, const Dataset& dataset, const Watcher& watcher) {
    const auto& infilling = plan.infilling.emplace(plan.config, plan.model);
    plan.train = infilling.encode(dataset.train, watcher);
    plan.validReferences = {dataset.valid, infilling, watcher};
    plan.testReferences = {dataset.test, infilling, watcher};
    plan.valid = plan.validReferences.rows;
    plan.test = plan.testReferences.rows;
    plan.newHeadBias = tokenPriors(plan.train, plan.model.spec.vocabulary);
}

void fill(Plan& plan, const Watcher& watcher, const PlanOptions& options) {
    auto& config = plan.config;
    parseConfig(toYaml(config), {});  // a Config made in C++ has not met the field table's checks yet
    plan.compute = settleCompute(config, plan.warnings, plan.group->localRank);
    watcher.report({"Reading the data"});
    const auto own = options.dataset ? Dataset() : loadDataset(config);
    const auto& dataset = options.dataset ? *options.dataset : own;
    plan.warnings.insert(plan.warnings.end(), dataset.warnings.begin(), dataset.warnings.end());
    plan.labels = dataset.labels;
    config.task = config.generates() ? "generation" : plan.labels.multiLabel ? "multi_label" : "single_label";
    config.data = dataset.settings;
    config.name = config.runName();

    plan.model = findModel(config, dataset.train, watcher, options);
    settlePrecision(config, plan.model.spec, plan.compute);
    plan.training = trainingSpecFor(config, plan.model.spec, plan.labels, dataset.train);
    (config.generates() ? encodePairs : encodeLabelled)(plan, dataset, watcher);
    plan.steps = countSteps(config, plan.train.size());
    if (config.schedule.stepCount == "exact") config.train.epochs = plan.steps.epochs;
    checkMemory(plan, availableMemoryBytes());

    settleMonitors(plan, options);
    warnOfUndefinedAuc(plan, dataset.valid, "validation");
    warnOfUndefinedAuc(plan, dataset.test, "test");
    warnOfOddSettings(plan);
}

}

Plan makePlan(Config config, const Watcher& watcher, const PlanOptions& options) {
    Plan plan{.config = std::move(config), .group = options.group};
    plan.warnings = plan.config.notices;
    locatingErrors(plan.config, [&] { fill(plan, watcher, options); });
    return plan;
}

Dataset readPlannedData(const Config& config) {
    return locatingErrors(config, [&] { return loadDataset(config); });
}

std::string vocabularyOf(const Examples& rows, std::string_view alsoFrom) {
    std::vector<std::string_view> texts{alsoFrom};
    for (const auto& row : rows) {
        std::ranges::copy(row.sources(), std::back_inserter(texts));
        texts.insert(texts.end(), row.targets.begin(), row.targets.end());
    }
    return learnWordPiece(texts);
}

std::unique_ptr<Learner> makeLearner(Plan& plan) {
    LearnerSpec spec{plan.model.spec, plan.labelCount(), plan.training, plan.compute,
                     static_cast<std::uint64_t>(plan.config.seed)};
    if (plan.infilling) plan.infilling->adapt(spec);
    if (const auto rate = plan.config.model.dropout) {
        auto& encoder = spec.encoder;
        encoder.hiddenDropout = encoder.attentionDropout = encoder.headDropout = *rate;
        for (auto* onlyInSomeFamilies : {&encoder.attentionOutputDropout, &encoder.headInputDropout})
            if (*onlyInSomeFamilies > 0) *onlyInSomeFamilies = *rate;
    }
    return locatingErrors(
        plan.config, [&] { return loadLearner(plan.model, spec, plan.labels.names, plan.notes, plan.newHeadBias); });
}

}
