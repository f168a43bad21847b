#pragma once

#include "core/base/error.h"
#include "core/base/strings.h"

#include <algorithm>
#include <map>
#include <optional>
#include <variant>

// The settings of a run, with their defaults. The table in field_table.cpp gives each its key, range and help.
// An empty optional, an empty text or a zero stands for "auto" or "off", as that help says.
namespace trainyard {

// A position from 0, or a name.
using Column = std::variant<std::int64_t, std::string>;

struct LabelNames {
    std::filesystem::path file;
    Strings names;
};

struct ClassWeights {
    bool balanced = false;
    std::vector<double> inOrder;
    std::vector<std::pair<std::string, double>> byLabel;
};

using Formulas = std::vector<std::pair<std::string, std::string>>;
// Keys under data, without that prefix, and their values as they are typed.
using FileLayout = std::vector<std::pair<std::string, std::string>>;

struct DataConfig {
    std::filesystem::path train;
    std::filesystem::path valid;
    std::filesystem::path test;
    double validFraction = 0.1;
    std::vector<Column> text;
    std::optional<Column> textPair;
    std::vector<Column> label;
    std::optional<Column> target;
    std::string labelSeparator;
    LabelNames labelNames;
    std::int64_t maxLength = 0;
    std::int64_t maxTargetLength = 64;
    std::optional<bool> header;
    std::string delimiter = "auto";
    std::string quote = "auto";
    std::int64_t skipRows = 0;
    std::string encoding = "UTF-8";
    std::string sheet;
    std::string subset;
    std::string labelFormat = "auto";
    std::optional<bool> labelsCountFromOne;
    FileLayout validLayout;
    FileLayout testLayout;
    std::int64_t readingVersion = 3;
    // These two are not settings.
    Strings trainingHeader;  // the training file's, if a column is given by its position
    Strings keysSetForFile;  // those that the user set for the file being read, so the file cannot overrule them
    // For chat and preference.
    std::string system;
    std::optional<Column> chosen;
    std::optional<Column> rejected;
    std::optional<bool> plainText;
    std::filesystem::path corrections;  // empty for the file beside the data, if there is one; or "none"
    // Not a setting: the text of a run's own corrections, which takes the place of any file.
    std::optional<std::string> storedCorrections;
    // For one run of a cross-validation.
    std::int64_t fold = 0;
    std::int64_t foldCount = 5;
    // For embedding, where `text` is the anchor, `textPair` the positive and `label` any score.
    std::vector<Column> negatives;
    std::filesystem::path corpus;  // more texts to search among
    // For texts past maxLength: "cut", or "windows" to read all of them a window at a time.
    std::string longTexts = "cut";
    std::int64_t maxWindows = 16;
    std::string windowPooling = "auto";  // of the windows' logits: "mean" or "max"

    bool isSetForFile(const std::string& key) const { return std::ranges::count(keysSetForFile, key) > 0; }
    // A run keeps the rules that it was trained with, or it could not be resumed.
    bool readsAsFirstRelease() const { return readingVersion == 1; }
    bool ignoresCorrections() const { return corrections == "none"; }
    std::vector<Column> sources() const {
        auto columns = text;
        if (textPair) columns.push_back(*textPair);
        return columns;
    }
};

struct LoraConfig {
    bool enabled = false;
    std::int64_t rank = 8;
    double alpha = 16;
    double dropout = 0.1;
    Strings targets{"query", "value"};
};

struct ModelConfig {
    std::string base = "sentence-transformers/all-MiniLM-L6-v2";
    std::optional<double> dropout;
    bool freezeEmbeddings = false;
    std::int64_t freezeLayers = 0;
    LoraConfig lora;
    std::string pooling = "auto";
    std::string quantize = "none";
    std::filesystem::path chatTemplate;
};

// What chat and preference start from, if model.base is not given.
inline constexpr const char* defaultChatBase = "HuggingFaceTB/SmolLM2-135M-Instruct";

struct GenerationConfig {
    std::int64_t beamSize = 1;
    double lengthPenalty = 0;
    std::int64_t noRepeatNgram = 0;
    std::int64_t maxNewTokens = 0;
    std::int64_t evalSources = 0;
    double maskProb = 0.5;
    bool randomNoise = false;
    bool continuousPosition = true;
    bool weightSharing = true;
    std::int64_t targetType = 0;
    double temperature = 0;
    double topP = 1;
    Strings stop;
};

struct EmbeddingConfig {
    // Put before each text: "auto" for the base model's, "none", or the prompt itself.
    std::string queryPrompt = "auto";
    std::string documentPrompt = "auto";
    std::int64_t hardNegatives = 0;  // mined for each row
    double scale = 20;
    Strings sizes;  // Matryoshka's, as whole numbers
    // For using a model: the size that vectors are cut to, and whether the texts are a "query" or a "document".
    std::int64_t size = 0;
    std::string role = "auto";
};

struct TrainConfig {
    std::int64_t epochs = 3;
    std::int64_t batchSize = 32;
    std::int64_t gradientAccumulationSteps = 1;
    std::int64_t evalEveryNBatches = 0;
    std::int64_t evalEveryNSteps = 0;
    bool evalTest = false;
    std::int64_t logEveryNSteps = 0;
    std::int64_t maxSteps = 0;
    ClassWeights classWeights;
    double labelSmoothing = 0;
    bool shuffle = true;
    std::string device = "auto";
    std::string precision = "auto";
    std::int64_t threads = 0;
    std::int64_t processes = 1;
    std::string recipe;
    std::string baseline = "none";
    std::int64_t folds = 0;
    bool labelNameRows = false;
    double contrastive = 0;
    std::optional<bool> recompute;
    double preferenceBeta = 0.1;
    bool tensorboard = false;
};

struct OptimizerConfig {
    std::string type = "adamw";
    double lr = 1e-4;
    double weightDecay = 0.01;
    double maxGradNorm = 1;
    double beta1 = 0.9;
    double beta2 = 0.999;
    std::optional<double> epsilon;
    double momentum = 0;
    std::optional<double> headLr;
};

struct ScheduleConfig {
    std::string type = "linear";
    std::string second = "none";
    std::int64_t warmupSteps = 0;
    double warmupProportion = 0.1;
    std::string stepCount = "exact";
    std::int64_t distillEpochs = 0;
    std::int64_t distillBatchSize = 0;
    std::int64_t stepEpochs = 4;
    struct Cyclic {
        double low = 1e-3;
        double high = 6e-3;
        std::int64_t halfPeriod = 2000;
        std::string mode = "triangular";
        double gamma = 1;
    } cyclic;
    struct Plateau {
        std::string monitor = "valid_loss";
        double factor = 0.1;
        std::int64_t patience = 10;
        std::int64_t cooldown = 0;
        double minLr = 0;
    } plateau;
    std::int64_t restartPeriod = 100;
    std::int64_t restartMultiplier = 2;
    double noamFactor = 1;
};

struct MetricsConfig {
    double threshold = 0.5;
    std::string thresholdSearch = "none";
    std::int64_t topK = 3;
    Formulas derived;
    ClassWeights thresholds;  // by label or in order, as the weights are
    bool calibrate = false;
};

struct CheckpointConfig {
    std::string monitor = "valid_loss";
    std::optional<bool> largerBetter;
    std::int64_t topk = 3;
    bool last = true;
    std::int64_t everyNEpochs = 0;
    std::int64_t everyNBatches = 0;
    std::int64_t everyNSteps = 0;
    std::int64_t max = 0;
    bool modelOnly = true;
    bool peftOnly = true;
    bool processExclusion = false;
    std::filesystem::path folder;
};

struct EarlyStoppingConfig {
    bool enabled = false;
    std::string monitor = "loss";
    std::int64_t patience = 10;
    double minDelta = 0;
    std::string mode = "auto";
    std::optional<double> baseline;
};

struct FederationConfig {
    bool enabled = false;
    std::string role = "site";
    std::string address = "127.0.0.1:50051";
    std::filesystem::path credentials;
    std::string nameMap = "none";

    std::string id;
    std::int64_t stepsPerRound = 0;
    double proximal = 0;
    std::string transfer = "fp32";
    bool useAgent = false;
    std::string agentAddress = "127.0.0.1:50054";
    double patience = 600;

    std::int64_t sites = 2;
    std::int64_t rounds = 10;
    std::int64_t quorum = 1;
    double deadline = 1800;
    std::string weighting = "examples";
    std::int64_t shards = 1;
    std::int64_t maxMegabytes = 4000;
};

struct Origin {
    std::filesystem::path file;
    std::int64_t line = 0;
};

struct Config {
    std::string name;
    std::string task = "auto";
    std::int64_t seed = 42;
    DataConfig data;
    ModelConfig model;
    GenerationConfig generation;
    TrainConfig train;
    OptimizerConfig optimizer;
    ScheduleConfig schedule;
    MetricsConfig metrics;
    CheckpointConfig checkpoint;
    EarlyStoppingConfig earlyStopping;
    FederationConfig federation;

    std::filesystem::path file;             // where it was read from, if anywhere
    std::map<std::string, Origin> origins;  // of each key that the user gave
    Strings notices;                        // from translating another tool's file

    EmbeddingConfig embedding;  // last, since programs may give the members above by position

    std::string runName() const { return name.empty() ? (file.empty() ? data.train : file).stem().string() : name; }
    // With auto, a target column means generation until the base model is known: a decoder makes it chat.
    bool generates() const { return task == "generation" || (task == "auto" && data.target); }
    bool tunesDecoder() const { return task == "chat" || task == "preference"; }
    bool coordinates() const { return federation.enabled && federation.role == "coordinator"; }
    bool given(const std::string& key) const { return origins.contains(key); }
    // An error that points at the place where `key` was set.
    InputError errorAt(const std::string& key, std::string cause, std::string remedy) const {
        const auto origin = given(key) ? origins.at(key) : Origin{.file = file};
        return InputError({origin.file, origin.line, key, std::move(cause), std::move(remedy)});
    }
};

// Runs `work`. If it throws an InputError with a key but no file, adds the file and line where that key was set.
template <typename Work>
auto locatingErrors(const Config& config, const Work& work) {
    try {
        return work();
    } catch (const InputError& error) {
        const auto& problem = error.problem();
        if (problem.key.empty() || !problem.file.empty()) throw;
        throw config.errorAt(problem.key, problem.cause, problem.remedy);
    }
}

}
