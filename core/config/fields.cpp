#include "core/config/fields.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace trainyard {
namespace {

#define AT(member) [](Config& config) -> Slot { return &config.member; }

constexpr unsigned common = Field::Common;
constexpr unsigned movable = Field::FreeOnResume;
constexpr Range anyValue{};
constexpr Range positive{.minimum = 0, .excludesMinimum = true};
constexpr Range notNegative{.minimum = 0};
constexpr Range zeroOrMore{.minimum = 0, .maximum = 1e9};
constexpr Range oneOrMore{.minimum = 1, .maximum = 1e9};
constexpr Range belowOne{.minimum = 0, .maximum = 1, .excludesMaximum = true};
constexpr Range upToOne{.minimum = 0, .maximum = 1};

std::vector<Field> makeFields() {
    const Strings schedules{"linear", "bert_linear", "constant",        "step",
                            "cyclic", "plateau",     "cosine_restarts", "noam"};
    Strings secondSchedules = schedules;
    secondSchedules.insert(secondSchedules.begin(), "none");

    // clang-format off
    return {
        {"name", "Name", AT(name),
         "Names the run and its folder. Unset, it is the name of the configuration or the training file.",
         common | movable},
        {"task", "Task", AT(task),
         "One label a row, or any number. With auto it is multi_label if there is a label separator, a list of "
         "label columns or a column of lists.",
         common, anyValue, {"auto", "single_label", "multi_label"}},
        {"seed", "Seed", AT(seed),
         "Decides the validation split, the batch order, dropout and new weights."},

        {"data.train", "Training file", AT(data.train),
         "A .csv, .tsv, .txt, .jsonl or .parquet file. The only setting that is required.", common | movable},
        {"data.valid", "Validation file", AT(data.valid),
         "Scored at each evaluation. Unset, a share of the training file is held out.", common | movable},
        {"data.test", "Test file", AT(data.test),
         "Scored once at the end, with the best checkpoint.", common | movable},
        {"data.valid_fraction", "Validation share", AT(data.validFraction),
         "The share of training rows held out, label by label, when there is no validation file.", 0, belowOne},
        {"data.text", "Text column", AT(data.text),
         "A column's name, or its position from 0. Put a name that is a number in quotes.", common},
        {"data.text_pair", "Second text column", AT(data.textPair),
         "For tasks on two texts, such as a question and an answer."},
        {"data.label", "Label column", AT(data.label),
         "A column's name or position. A list of columns means one column of 0 and 1 for each label.", common},
        {"data.label_separator", "Label separator", AT(data.labelSeparator),
         "Splits the label column into several labels."},
        {"data.label_names", "Label names", AT(data.labelNames),
         "A list, or a file with a name a line or a JSON list. It fixes the labels and their order. The data may "
         "then hold the names or their positions from 0.", movable},
        {"data.max_length", "Maximum tokens", AT(data.maxLength),
         "Longer rows are cut. 0 means 256, or the model's limit if that is lower.", common, zeroOrMore},
        {"data.header", "Header row", AT(data.header),
         "Whether the first row of a delimited file names the columns."},
        {"data.delimiter", "Delimiter", AT(data.delimiter),
         "One character, or tab. With auto it is whichever of comma, tab, semicolon and | gives even rows."},
        {"data.quote", "Quote mark", AT(data.quote),
         "The character that encloses a cell, or none if quote marks are just text."},
        {"data.skip_rows", "Lines to skip", AT(data.skipRows),
         "Lines to pass over at the top of a delimited file.", 0, zeroOrMore},
        {"data.encoding", "Encoding", AT(data.encoding),
         "The encoding of text files, such as windows-1252, UTF-16 or GB18030."},

        {"model.base", "Base model", AT(model.base),
         "A Hugging Face name, a model folder, a checkpoint, a run (for its best checkpoint), or scratch/tiny: a "
         "small untrained model that needs no download.", common | movable | Field::Folder},
        {"model.dropout", "Dropout", AT(model.dropout),
         "Replaces all of the model's own dropout rates.", 0, belowOne},
        {"model.freeze_embeddings", "Freeze embeddings", AT(model.freezeEmbeddings),
         "Leaves the embedding tables as they are."},
        {"model.freeze_layers", "Frozen layers", AT(model.freezeLayers),
         "Leaves this many of the lowest layers as they are, and the embeddings below them.", 0, zeroOrMore},
        {"model.lora.enabled", "Use LoRA", AT(model.lora.enabled),
         "Trains small adapters and the head, and freezes the rest. Any other key under model.lora turns it on."},
        {"model.lora.rank", "Rank", AT(model.lora.rank),
         "The inner size of each adapter.", 0, {1, 4096}},
        {"model.lora.alpha", "Alpha", AT(model.lora.alpha),
         "An adapter's output is scaled by alpha / rank.", 0, positive},
        {"model.lora.dropout", "Adapter dropout", AT(model.lora.dropout),
         "Dropout on an adapter's input.", 0, belowOne},
        {"model.lora.targets", "Targets", AT(model.lora.targets),
         "The projections that get an adapter. The names are the same in every model family.",
         0, anyValue, {"query", "key", "value", "attention_output", "intermediate", "output"}},

        {"train.epochs", "Epochs", AT(train.epochs),
         "Passes over the training rows.", common, {1, 1e6}},
        {"train.batch_size", "Batch size", AT(train.batchSize),
         "Rows in one forward and backward pass.", common, oneOrMore},
        {"train.gradient_accumulation_steps", "Batches per update", AT(train.gradientAccumulationSteps),
         "Batches that are added up into one update. A short last group is applied at the end of its epoch.",
         0, oneOrMore},
        {"train.eval_every_n_batches", "Evaluate every n batches", AT(train.evalEveryNBatches),
         "Evaluates within an epoch as well as at its end. 0 is off.", 0, zeroOrMore},
        {"train.max_steps", "Maximum updates", AT(train.maxSteps),
         "Ends after this many updates; if train.epochs is set too, whichever comes first. 0 is off.", 0, zeroOrMore},
        {"train.class_weights", "Class weights", AT(train.classWeights),
         "none, balanced, a list in label order, or {label: weight}. For multi_label they weigh the positive cells."},
        {"train.label_smoothing", "Label smoothing", AT(train.labelSmoothing),
         "The share of each target that is spread evenly over the outcomes.", 0, belowOne},
        {"train.shuffle", "Shuffle", AT(train.shuffle),
         "Takes the rows in a new order each epoch."},
        {"train.device", "Device", AT(train.device),
         "auto, cpu or cuda:N. With auto it is the first GPU, if this build has CUDA and there is one.", movable},
        {"train.precision", "Precision", AT(train.precision),
         "bf16 rounds the inputs of the training's matrix products; weights and evaluation stay in fp32. With auto it "
         "is bf16 only where that is faster.", movable, anyValue, {"auto", "fp32", "bf16"}},
        {"train.threads", "Threads", AT(train.threads),
         "0 means one for each core.", movable, {0, 1024}},

        {"optimizer.type", "Optimizer", AT(optimizer.type),
         "bertadam is Adam with no bias correction, clipping each tensor by its own norm.",
         0, anyValue, {"adamw", "bertadam", "sgd"}},
        {"optimizer.lr", "Learning rate", AT(optimizer.lr),
         "The base rate, which the schedules multiply.", common, positive},
        {"optimizer.weight_decay", "Weight decay", AT(optimizer.weightDecay),
         "Applies to all but biases and layer norms.", 0, notNegative},
        {"optimizer.max_grad_norm", "Gradient norm limit", AT(optimizer.maxGradNorm),
         "Larger gradients are scaled down to this. 0 is off.", 0, notNegative},
        {"optimizer.beta1", "Beta 1", AT(optimizer.beta1),
         "Adam's decay of the mean gradient.", 0, belowOne},
        {"optimizer.beta2", "Beta 2", AT(optimizer.beta2),
         "Adam's decay of the mean squared gradient.", 0, belowOne},
        {"optimizer.epsilon", "Epsilon", AT(optimizer.epsilon),
         "Added to Adam's denominator. With auto it is 1e-8, or 1e-6 for bertadam.", 0, {1e-30, 1}},
        {"optimizer.momentum", "Momentum", AT(optimizer.momentum),
         "For sgd.", 0, belowOne},

        {"schedule.type", "Schedule", AT(schedule.type),
         "How the learning rate changes over the run.", 0, anyValue, schedules},
        {"schedule.second", "Second schedule", AT(schedule.second),
         "Its factor multiplies that of the first.", 0, anyValue, secondSchedules},
        {"schedule.warmup_steps", "Warm-up updates", AT(schedule.warmupSteps),
         "For linear, bert_linear, constant and noam. 0 leaves it to schedule.warmup_proportion.", 0, zeroOrMore},
        {"schedule.warmup_proportion", "Warm-up share", AT(schedule.warmupProportion),
         "The share of all updates spent warming up, rounded down.", 0, upToOne},
        {"schedule.step.epochs", "Epochs between cuts", AT(schedule.stepEpochs),
         "The rate is divided by 10 after each such stretch, three times at most.", 0, oneOrMore},
        {"schedule.cyclic.low", "Lowest rate", AT(schedule.cyclic.low),
         "The rate at the start of each cycle.", 0, notNegative},
        {"schedule.cyclic.high", "Highest rate", AT(schedule.cyclic.high),
         "The rate in the middle of the first cycle.", 0, positive},
        {"schedule.cyclic.half_period", "Half period", AT(schedule.cyclic.halfPeriod),
         "Updates from the lowest rate to the highest.", 0, oneOrMore},
        {"schedule.cyclic.mode", "Cycle shape", AT(schedule.cyclic.mode),
         "The height stays, halves with each cycle, or shrinks by gamma with each update.",
         0, anyValue, {"triangular", "triangular2", "exp_range"}},
        {"schedule.cyclic.gamma", "Gamma", AT(schedule.cyclic.gamma),
         "For exp_range.", 0, upToOne},
        {"schedule.plateau.monitor", "Watched metric", AT(schedule.plateau.monitor),
         "Looked at after each epoch."},
        {"schedule.plateau.factor", "Factor", AT(schedule.plateau.factor),
         "Each cut multiplies the rate by this.", 0, belowOne},
        {"schedule.plateau.patience", "Patience", AT(schedule.plateau.patience),
         "Epochs without improvement that pass before a cut.", 0, zeroOrMore},
        {"schedule.plateau.cooldown", "Cooldown", AT(schedule.plateau.cooldown),
         "Epochs after a cut that don't count.", 0, zeroOrMore},
        {"schedule.plateau.min_lr", "Lowest rate", AT(schedule.plateau.minLr),
         "Cuts stop here.", 0, notNegative},
        {"schedule.cosine_restarts.period", "First period", AT(schedule.restartPeriod),
         "Epochs until the first restart.", 0, oneOrMore},
        {"schedule.cosine_restarts.t_mult", "Period multiplier", AT(schedule.restartMultiplier),
         "Each period is this many times the one before.", 0, oneOrMore},
        {"schedule.noam.factor", "Noam factor", AT(schedule.noamFactor),
         "Scales the rate, which noam works out from the model's width.", 0, positive},

        {"metrics.threshold", "Threshold", AT(metrics.threshold),
         "With multi_label or two classes, a label is predicted when its probability is above this.", 0, upToOne},
        {"metrics.threshold_search", "Threshold search", AT(metrics.thresholdSearch),
         "Picks the threshold that gives the best of this score on the validation rows. It is stored with each "
         "checkpoint and used for testing and prediction.", 0, anyValue, {"none", "f1_micro", "f1_macro"}},
        {"metrics.top_k", "Top-k accuracy", AT(metrics.topK),
         "Reports accuracy_topK for single_label with more than K labels. 0 is off.", 0, zeroOrMore},
        {"metrics.derived", "Derived metrics", AT(metrics.derived),
         "Formulas over other metrics, which can be monitored: {balance: valid_f1_macro - 0.1 * valid_loss}."},

        {"checkpoint.monitor", "Monitored metric", AT(checkpoint.monitor),
         "Ranks the checkpoints. A name that is not exact matches the closest metric, with a warning.", common},
        {"checkpoint.larger_better", "Larger is better", AT(checkpoint.largerBetter),
         "With auto it is the metric's own direction: down for losses, up for scores."},
        {"checkpoint.topk", "Best to keep", AT(checkpoint.topk),
         "How many of the best checkpoints stay. 0 is off, and -1 keeps one for every evaluation.",
         common | movable, {-1, 1e9}},
        {"checkpoint.last", "Keep last", AT(checkpoint.last),
         "Rewrites the resumable checkpoint named last after each epoch. Stopping writes it in any case.", movable},
        {"checkpoint.every_n_epochs", "Save every n epochs", AT(checkpoint.everyNEpochs),
         "0 is off.", movable, zeroOrMore},
        {"checkpoint.every_n_batches", "Save every n batches", AT(checkpoint.everyNBatches),
         "Counted from the start of each epoch. 0 is off.", movable, zeroOrMore},
        {"checkpoint.max", "Periodic saves to keep", AT(checkpoint.max),
         "The oldest periodic checkpoints beyond this are deleted. 0 keeps all.", movable, zeroOrMore},
        {"checkpoint.model_only", "Weights only", AT(checkpoint.modelOnly),
         "false makes periodic and best checkpoints resumable too, at about three times the size.", movable},
        {"checkpoint.peft_only", "Adapter only", AT(checkpoint.peftOnly),
         "With LoRA, saves just the adapter and the head. false saves the merged model as well.", movable},
        {"checkpoint.process_exclusion", "One save at a time", AT(checkpoint.processExclusion),
         "Trainyard processes of this user that set this save and load in turn, which lowers their peak load.",
         movable},
        {"checkpoint.folder", "Checkpoint folder", AT(checkpoint.folder),
         "Holds this run's checkpoints and no other's. Unset, it is checkpoints/ in the run folder.",
         movable | Field::Folder},

        {"early_stopping.enabled", "Stop early", AT(earlyStopping.enabled),
         "Ends the run when a metric stops improving. Any other key under early_stopping turns it on.", movable},
        {"early_stopping.monitor", "Watched metric", AT(earlyStopping.monitor),
         "loss is the training loss; use valid_loss or a valid_ score to catch overfitting."},
        {"early_stopping.patience", "Patience", AT(earlyStopping.patience),
         "Stops after this many evaluations in a row without improvement.", movable, zeroOrMore},
        {"early_stopping.min_delta", "Least improvement", AT(earlyStopping.minDelta),
         "An improvement has to beat the best by more than this.", movable, notNegative},
        {"early_stopping.mode", "Direction", AT(earlyStopping.mode),
         "With auto it is the metric's own direction.", 0, anyValue, {"auto", "min", "max"}},
        {"early_stopping.baseline", "Baseline", AT(earlyStopping.baseline),
         "The value that the first improvement has to beat."},
    };
    // clang-format on
}

#undef AT

std::string lastPart(const std::string& key) { return key.substr(key.rfind('.') + 1); }

std::string suggestion(const std::string& key) {
    static const std::map<std::string, std::string> namesElsewhere{
        {"learning_rate", "optimizer.lr"},  {"num_train_epochs", "train.epochs"},
        {"max_seq_len", "data.max_length"}, {"warmup_ratio", "schedule.warmup_proportion"},
        {"r", "model.lora.rank"},           {"target_modules", "model.lora.targets"},
        {"validation", "data.valid"},       {"save_total_limit", "checkpoint.max"}};
    const auto name = lowerAscii(lastPart(key));
    if (namesElsewhere.contains(name)) return namesElsewhere.at(name);
    Strings all;
    Strings misplaced;
    for (const auto& field : fields()) {
        all.insert(all.end(), {field.key, field.section()});
        if (lastPart(field.key) == name) misplaced.push_back(field.key);
    }
    std::erase(all, "");
    return nearest(key, misplaced.empty() ? all : misplaced);
}

}

std::string Field::section() const {
    const auto dot = key.rfind('.');
    return dot == std::string::npos ? "" : key.substr(0, dot);
}

const std::vector<Field>& fields() {
    static const auto table = makeFields();
    return table;
}

const Field* findField(const std::string& key) {
    const auto found = std::ranges::find(fields(), key, &Field::key);
    return found == fields().end() ? nullptr : &*found;
}

const Field& fieldFor(const std::string& key) {
    if (const auto* field = findField(key)) return *field;
    throw InputError({.cause = std::format("{} is not a setting", inQuotes(key)),
                      .remedy = std::format("Did you mean {}?", suggestion(key))});
}

bool isSection(const std::string& key) {
    return std::ranges::any_of(fields(), [&](const Field& field) { return field.key.starts_with(key + "."); });
}

std::string describe(const Range& range) {
    if (std::isinf(range.minimum)) return "";
    if (range.maximum >= 1e6) return std::format("{} {}", range.excludesMinimum ? "above" : "at least", range.minimum);
    return std::format("from {} to {}{}", range.minimum, range.excludesMaximum ? "below " : "", range.maximum);
}

}
