#include "core/predict/loaded_model.h"

#include "core/base/files.h"
#include "core/config/config_file.h"
#include "core/config/values.h"
#include "core/formats/safetensors.h"
#include "core/models/adapter.h"
#include "core/models/causal_lm_head.h"
#include "core/models/model_files.h"
#include "core/models/saving.h"
#include "core/models/weights.h"
#include "core/predict/confidence.h"
#include "core/predict/held_out.h"
#include "core/predict/model_card.h"
#include "core/predict/model_settings.h"
#include "core/store/checkpoint_folder.h"
#include "core/tasks/choice.h"
#include "core/tasks/finite.h"
#include "core/text/chat_format.h"
#include "core/train/compute.h"

#include <set>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

// A folder may well be called bert-v1.2, so only the extensions of model files and archives are refused.
void checkNamesNoFormat(const fs::path& folder) {
    static const std::set<std::string> formats{
        ".onnx",   ".ort", ".gguf", ".ggml",  ".safetensors", ".bin",     ".pt",        ".pth",    ".ckpt", ".pkl",
        ".joblib", ".h5",  ".pb",   ".keras", ".tflite",      ".mlmodel", ".mlpackage", ".engine", ".npz",  ".json",
        ".zip",    ".tar", ".gz",   ".tgz",   ".xz",          ".bz2",     ".zst",       ".7z"};
    const auto extension = lowerAscii(resolvePath(folder).extension().string());
    if (formats.contains(extension))
        throw InputError(
            {.file = folder,
             .cause = "An export is a folder for transformers, and not a file of this format",
             .remedy = extension == ".onnx"
                           ? "Name a folder, with no such extension. In the format onnx, it gets a model.onnx"
                           : "Name a folder, with no such extension"});
}

void checkExportFolder(const fs::path& folder) {
    checkNamesNoFormat(folder);
    checkIsNewOrEmptyFolder(folder);
}

// So that an export of this export can have the same card.
CardFacts recordCardFacts(const LoadedModel& model, CheckpointInfo& ofExport) {
    auto facts = cardFactsOf(model, ModelUse::Export);
    ofExport.origin = facts.origin;
    mergeResults(ofExport.metrics, facts.scores);
    return facts;
}

// A decoder's whole checkpoint also holds its adapter. With the base at hand, that gives the untuned model too.
std::optional<ModelSource> openAdapterInside(const fs::path& checkpoint, const Watcher& watcher) {
    const auto options = checkpoint / "adapter/adapter_config.json";
    if (!fs::exists(options)) return std::nullopt;
    try {
        const LoraAdapter adapter(options);
        if (!adapter.isForLanguageModel() || needsDownload(adapter.baseName())) return std::nullopt;
        auto model = openModelWithoutWeights(options.parent_path().string(), "", watcher);
        return model.weightsPending ? std::nullopt : std::optional(std::move(model));
    } catch (const Error&) {
        return std::nullopt;  // the base is gone or has changed, and the merged weights need none
    }
}

// A mistyped path has the form of a hub name too. It is not sent to the hub if it starts as a path of ours does.
bool namesHubModel(const fs::path& source) {
    const auto name = source.generic_string();
    const auto parts = split(name, "/");
    std::error_code absent;
    return parts.size() == 2 && HubRepository::isValidName(name) && name != scratchModelName && parts[0] != "runs" &&
           parts[0] != "checkpoints" && !fs::exists(parts[0], absent);
}

ModelSource openHubModel(const fs::path& source, const Watcher& watcher) {
    const auto name = source.generic_string();
    if (needsDownload(name) && findModelConfig(name, watcher).empty())
        throw InputError({.file = source,
                          .cause = "There is no such folder, and no model of this name can be had from the hub",
                          .remedy = "Name a checkpoint, a run, or a hub model that you have access to"});
    return openModel(name, "", watcher);
}

// An encoder that was trained for no task can still be asked to do one that needs no head of its own.
const TaskDefinition& taskOfForeignModel(const ModelSource& model, const Strings& assignments) {
    const auto& found = taskOfModel(model);
    if (found.isTaskOf(model)) return found;
    Config assigned;
    for (const auto& assignment : assignments) assign(assigned, assignment);
    return assigned.task == "auto" || taskNamed(assigned.task).needsDecoder() ? found : taskNamed(assigned.task);
}

}

LoadedModel::LoadedModel(const fs::path& source, const Strings& assignments, const Watcher& watcher) {
    bool ours = false;
    if (fs::is_directory(source)) {
        m_source = resolvePath(source);
        m_folder = resolvePath(modelFolderOf(source));
        ours = isCheckpointFolder(m_folder);
        if (ours) m_info = readCheckpointInfo(m_folder);
        auto withAdapter = ours ? openAdapterInside(m_folder, watcher) : std::nullopt;
        m_model = withAdapter ? std::move(*withAdapter) : openModel(m_folder.string(), "", watcher);
    } else if (namesHubModel(source)) {
        m_source = source;
        m_model = openHubModel(source, watcher);
        m_folder = (m_model.adapters.empty() ? m_model.weightFiles.at(0) : m_model.adapters.back().file).parent_path();
    } else {
        throw InputError({.file = source, .cause = "There is no such folder", .remedy = "Name a checkpoint or a run"});
    }

    m_config = configFrom(m_info.settings);
    if (m_config.data.readsAsFirstRelease()) useFirstReleaseTokenTypes(m_model);
    const auto& task = m_config.task == "auto" ? taskOfForeignModel(m_model, assignments) : taskNamed(m_config.task);
    m_config.metrics.threshold = m_info.threshold;
    m_config.task = task.names().front().name;
    setCorpus(corpusOfRun(*this));
    applyAssignments(assignments);
    m_config.task = task.names().front().name;  // the weights decide it, whatever was assigned
    if (const auto& file = m_assigned.model.chatTemplate; m_model.spec.isDecoder() && !file.empty())
        m_model.tokenizerFiles = withChatTemplate(m_model.tokenizerFiles, readChatTemplateFile(file));
    load(task, m_info.labelsByPosition || !ours);
    if (!ours && &task != &taskOfModel(m_model) && !m_predictor->worksUntuned())
        throw InputError({.file = source,
                          .cause = "This model was not trained for the task " + m_config.task,
                          .remedy = "Train it first, with model.base set to it"});
}

void LoadedModel::makePredictor(const TaskDefinition& task, bool labelsByPosition) {
    m_predictor = task.makePredictor({.config = m_config,
                                      .model = m_model,
                                      .labelsByPosition = labelsByPosition,
                                      .thresholds = m_info.thresholds,
                                      .formerLabels = m_info.formerLabels});
    std::ranges::copy(m_predictor->modelWarnings(), std::back_inserter(m_model.warnings));
}

void LoadedModel::load(const TaskDefinition& task, bool labelsByPosition) {
    const bool isDecoder = m_model.spec.isDecoder();
    Strings unused;
    LearnerSpec spec{.encoder = m_model.spec,
                     .compute = settleCompute(m_config, unused),
                     .seed = static_cast<std::uint64_t>(m_config.seed),
                     .quantization = isDecoder ? quantizationNamed(m_config.model.quantize) : Quantization::None,
                     .adapter = separableAdapterOf(m_model)};
    // A decoder's time goes into reading its weights, so for it int8 rounds only those.
    if (isDecoder && std::exchange(spec.compute.int8, false) && spec.quantization == Quantization::None)
        spec.quantization = Quantization::Int8;
    m_hasSeparateAdapter = spec.adapter.has_value();
    makePredictor(task, labelsByPosition);
    // A decoder's length is fitted to the training rows, and is no limit on its use.
    if (!isDecoder) m_model.savedMaxLength = m_config.data.maxLength;
    m_learner = loadLearner(m_model, m_predictor->head(), spec, unused);
}

LearnerSpec LoadedModel::networkSpec() const {
    LearnerSpec spec{.encoder = m_model.spec};
    m_predictor->head().configure(spec);
    return spec;
}

Facts LoadedModel::untunedFacts() const {
    const auto run = isRunFolder(m_source) ? std::optional(m_source) : ownerOf(m_folder.parent_path());
    Facts ofRun;
    try {
        if (auto info = run ? readRunInfo(*run) : RunInfo(); info.id == m_info.runId) {
            ofRun = info.model;
            ofRun["seed"] = info.settings["seed"];
        }
    } catch (const InputError&) {
        ofRun.clear();  // the weights are usable even if their run's record is not
    }
    if (ofRun["name"] == scratchModelName) return m_predictor->worksUntuned() ? ofRun : Facts();
    if (m_model.adapters.empty()) return ofRun;
    return {{"name", m_model.adapters.back().baseName},
            {"revision", LoraAdapter(adapterFolder() / "adapter_config.json").baseRevision()}};
}

std::string LoadedModel::untunedBase() const {
    if (!m_model.spec.isDecoder() && !m_predictor->worksUntuned()) return "";
    auto name = untunedFacts()["name"];
    return fs::path(name).is_absolute() && !fs::is_directory(name) ? "" : name;
}

std::unique_ptr<LoadedModel> LoadedModel::loadUntuned(const Watcher& watcher) const {
    const auto name = untunedBase();
    if (name.empty()) return nullptr;
    auto facts = untunedFacts();
    std::unique_ptr<LoadedModel> untuned(new LoadedModel);
    auto& model = untuned->m_model;
    if (name == scratchModelName) {
        // With no files, the run's seed gives the random weights that it started from.
        model = m_model;
        model.weightFiles.clear();
        model.adapters.clear();
    } else {
        model = openModel(name, facts["revision"], watcher);
        // A checkpoint that it started from may have been written again since.
        if (!facts["fingerprint"].empty() && !hasFingerprint(model, facts["fingerprint"], watcher)) return nullptr;
    }
    if (const auto source = chatTemplateIn(m_model.tokenizerFiles))
        model.tokenizerFiles = withChatTemplate(model.tokenizerFiles, *source);
    if (fs::is_directory(name)) untuned->m_source = untuned->m_folder = resolvePath(name);
    untuned->m_config = m_config;
    if (name == scratchModelName) assign(untuned->m_config, "seed=" + facts["seed"]);
    untuned->load(taskNamed(m_config.task), false);
    return untuned;
}

std::unique_ptr<LoadedModel> LoadedModel::unloadedCopy() const {
    std::unique_ptr<LoadedModel> other(new LoadedModel);
    other->m_source = m_source;
    other->m_folder = m_folder;
    other->m_info = m_info;
    other->m_model = m_model;
    other->m_config = m_config;
    return other;
}

std::unique_ptr<LoadedModel> LoadedModel::loadInPrecision(const std::string& precision, const Watcher& watcher) const {
    watcher.report({"Loading the model in " + precision});
    auto other = unloadedCopy();
    other->m_config.train.precision = precision;
    other->m_config.train.device = "auto";
    other->load(taskNamed(m_config.task), labels().byPosition);
    return other;
}

std::unique_ptr<LoadedModel> LoadedModel::loadWithWeights(const WeightSource& weights) const {
    auto other = unloadedCopy();
    other->makePredictor(taskNamed(m_config.task), labels().byPosition);
    Strings unused;
    auto spec = other->networkSpec();
    spec.compute = settleCompute(other->m_config, unused);
    spec.compute.int8 = false;
    spec.seed = static_cast<std::uint64_t>(m_config.seed);
    other->m_learner = makeLearner(spec, weights);
    return other;
}

void LoadedModel::applyAssignments(const Strings& assignments) {
    const auto stored = m_config;
    for (const auto& assignment : assignments) {
        assign(m_config, assignment);
        assign(m_assigned, assignment);
    }
    for (const auto& field : fields())
        if (m_assigned.given(field.key) ||
            (yamlValue(m_config, field) != yamlValue(stored, field) && !field.isSwitch()))
            m_config.data.keysSetForFile.push_back(field.key);
    m_config.data.trainingHeader = m_info.trainingHeader;
}

void LoadedModel::setRun(const fs::path& run) {
    if (!isRunFolder(run) || readRunInfo(run).id != m_info.runId) return;
    m_source = resolvePath(run);
    if (!m_assigned.given("data.corpus")) setCorpus(corpusOfRun(*this));
}

void LoadedModel::setThreshold(double threshold) {
    m_config.metrics.threshold = threshold;
    m_config.origins["metrics.threshold"] = {};
}

void LoadedModel::resetThreshold() {
    m_config.metrics.threshold = m_info.threshold;
    m_config.origins.erase("metrics.threshold");
}

void LoadedModel::setLeastConfidence(double least) {
    checkHasConfidence(*predict({}));
    m_info.leastConfidence = least > 0 ? std::optional(least) : std::nullopt;
}

bool LoadedModel::decidesUnlikeItsCheckpoint() const {
    if (!takesEffect("metrics.threshold", *this, ModelUse::Export)) return false;
    return m_assigned.given("metrics.thresholds") ||
           (m_config.given("metrics.threshold") && (threshold() != m_info.threshold || !m_info.thresholds.empty()));
}

Examples LoadedModel::readAnswered(const fs::path& file, Strings& warnings) const {
    return m_predictor->readAnswered(file, m_config.data, warnings);
}

Examples LoadedModel::readTexts(const fs::path& file, Strings& warnings) const {
    return joinParts([&](const RowSink& take) { readTexts(file, warnings, take); });
}

void LoadedModel::readTexts(const fs::path& file, Strings& warnings, const RowSink& take) const {
    auto settings = m_config.data;
    // A row's labels tell a column of answers from the end of a text. Types of entities are no such labels.
    if (task() != "entities") settings.labelNames = {.names = labels().names};
    m_predictor->readTexts(file, settings, warnings, take);
}

std::shared_ptr<const Predictions> LoadedModel::predict(const Examples& rows, const Watcher& watcher) {
    return m_predictor->predict(*m_learner, rows, watcher);
}

std::shared_ptr<const ScoreReport> LoadedModel::evaluate(std::shared_ptr<const Examples> rows, const Watcher& watcher) {
    return m_predictor->evaluate(*m_learner, std::move(rows), watcher);
}

CheckpointInfo LoadedModel::exportInfo() const {
    auto info = m_info;
    info.kind = CheckpointKind::Export;
    info.resumable = false;
    info.threshold = threshold();
    info.thresholds = thresholds();
    for (const auto& key : assignedKeys())
        if (takesEffect(key, *this, ModelUse::Export) && !key.starts_with("train.") && key != "metrics.threshold" &&
            key != "model.chat_template")
            info.settings[key] = yamlValue(m_config, fieldFor(key));
    info.settings["data.reading_version"] = std::to_string(m_config.data.readingVersion);
    info.settings.erase("metrics.thresholds");
    info.labelsByPosition = labels().byPosition;
    info.runId = "";
    return info;
}

void LoadedModel::exportTo(const fs::path& folder) const {
    checkExportFolder(folder);
    auto info = exportInfo();
    info.baseFolder = info.baseFingerprint = "";
    info.settings.erase("model.quantize");  // it would round the adapter's small changes away
    const bool isDecoder = m_model.spec.isDecoder();
    if (!isDecoder) checkFiniteForExport(m_learner->weights(), m_folder);
    const auto card = modelCard(*this, recordCardFacts(*this, info),
                                {.target = folder, .setup = {.leastConfidence = leastConfidence()}});
    replaceFolder(resolvePath(folder), [&](const fs::path& partial) {
        if (isDecoder) {
            saveDecoder(partial, m_model, DecoderWeights(m_model));
            checkFiniteForExport(readSafetensors(partial / "model.safetensors"), m_folder);
        } else {
            saveModel(partial, m_model, m_predictor->head(), m_learner->weights(), std::nullopt);
        }
        writeCheckpointInfo(partial, info);
        writeFile(partial / modelCardFileName, card);  // last, so that editing it does not count as damage
    });
}

fs::path LoadedModel::adapterFolder() const {
    return m_model.adapters.empty() ? m_folder / "adapter" : m_model.adapters.back().file.parent_path();
}

bool holdsAdapter(const fs::path& folder) {
    return fs::exists(folder / "adapter_config.json") || fs::exists(folder / "adapter/adapter_config.json");
}

bool LoadedModel::hasAdapter() const { return !m_model.adapters.empty() || holdsAdapter(m_folder); }

void LoadedModel::exportAdapterTo(const fs::path& folder) const {
    if (!hasAdapter())
        throw InputError({.file = m_folder,
                          .cause = "This model has no adapter, since all its weights were tuned or it is merged",
                          .remedy = "Export the whole model, in the format transformers"});
    checkExportFolder(folder);
    const auto target = resolvePath(folder);
    const auto source = adapterFolder();
    const auto weights = m_model.adapters.empty() ? source / "adapter_model.safetensors" : m_model.adapters.back().file;
    checkFiniteForExport(readAdapterTensors(*m_model.family, weights), m_folder);

    // A base in a folder may have moved with its run.
    auto options = readJsonObject(source / "adapter_config.json");
    const auto base = !m_model.adapters.empty()   ? fs::path(m_model.adapters.back().baseName)
                      : m_info.baseFolder.empty() ? fs::path()
                                                  : m_folder / m_info.baseFolder;
    auto info = exportInfo();
    info.baseFolder = "";
    if (fs::is_directory(base)) {
        options["base_model_name_or_path"] = resolvePath(base).string();
        info.baseFolder = resolvePath(base).lexically_relative(target).generic_string();
    }
    const auto card = modelCard(*this, recordCardFacts(*this, info),
                                {.target = folder,
                                 .setup = {.format = ExportFormat::Peft, .leastConfidence = leastConfidence()},
                                 .baseIsFolder = fs::is_directory(base)});
    replaceFolder(target, [&](const fs::path& partial) {
        writeFile(partial / "adapter_config.json", jsonText(options));
        writeFile(partial / weights.filename(), readFile(weights));
        if (const auto config = source / "config.json";
            fs::exists(config) && adapterNeedsConfig(m_model, m_predictor->head()))
            writeFile(partial / config.filename(), readFile(config));
        saveTokenizer(partial, m_model);
        if (!m_model.spec.isDecoder()) {
            auto tensors = m_learner->weights();
            m_predictor->head().writeOwnFiles(partial, m_model, tensors);
        }
        // With this file, an encoder's adapter would be read with its base's tokenizer.
        if (isCheckpointFolder(m_folder) || m_model.spec.isDecoder()) writeCheckpointInfo(partial, info);
        writeFile(partial / modelCardFileName, card);
    });
}

}
