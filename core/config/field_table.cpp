#include "core/config/fields.h"

#include <algorithm>

namespace trainyard {
namespace {

#define AT(member) [](Config& config) -> Slot { return &config.member; }

constexpr unsigned common = Field::Common;
constexpr unsigned movable = Field::FreeOnResume;
constexpr unsigned labelling = Field::ForLabels;
constexpr unsigned writing = Field::ForGeneration;
constexpr unsigned chatting = Field::ForDecoders;
constexpr unsigned searching = Field::ForEmbedding;
constexpr unsigned site = Field::ForSite;
constexpr unsigned host = Field::ForCoordinator;
constexpr Range anyValue{};
constexpr Range positive{.minimum = 0, .excludesMinimum = true};
constexpr Range notNegative{.minimum = 0};
constexpr Range zeroOrMore{.minimum = 0, .maximum = 1e9};
constexpr Range oneOrMore{.minimum = 1, .maximum = 1e9};
constexpr Range belowOne{.minimum = 0, .maximum = 1, .excludesMaximum = true};
constexpr Range upToOne{.minimum = 0, .maximum = 1};

// The settings that a task uses: those with no task trait, those with its own, and the exceptions listed.
struct TaskSettings {
    std::string task;
    unsigned trait = 0;
    Strings alsoUses;
    Strings ignores;
    bool predatesAutoRecipe = false;
};

const std::vector<TaskSettings>& taskSettings() {
    static const std::vector<TaskSettings> table{
        {.task = "single_label", .trait = labelling, .predatesAutoRecipe = true},
        {.task = "multi_label", .trait = labelling, .predatesAutoRecipe = true},
        {.task = "generation", .trait = writing, .predatesAutoRecipe = true},
        {.task = "entities",
         .alsoUses = {"data.label", "data.label_names", "metrics.calibrate"},
         .ignores = {"data.text_pair"}},
        {.task = "regression",
         .alsoUses = {"data.label", "data.long_texts", "data.max_windows", "data.window_pooling", "model.pooling",
                      "train.folds"},
         .ignores = {"train.label_smoothing"}},
        {.task = "embedding",
         .trait = searching,
         .alsoUses = {"data.label"},
         .ignores = {"train.label_smoothing", "optimizer.head_lr"}},
        {.task = "chat",
         .trait = chatting,
         .alsoUses = {"data.target"},
         .ignores = {"data.chosen", "data.rejected", "train.preference_beta", "optimizer.head_lr"}},
        {.task = "preference",
         .trait = chatting,
         .ignores = {"data.plain_text", "train.label_smoothing", "optimizer.head_lr"}},
    };
    return table;
}

Strings taskChoices() {
    Strings choices{"auto"};
    for (const auto& each : taskSettings()) choices.push_back(each.task);
    return choices;
}

std::vector<Field> makeFields() {
    const Strings schedules{"linear",  "bert_linear",     "constant", "step", "cyclic",
                            "plateau", "cosine_restarts", "noam",     "none"};

    // clang-format off
    return {
        {"name", "Name", AT(name),
         "Names the run and its folder. Unset, it is the name of the configuration or the training file.",
         common | movable},
        {"task", "Task", AT(task),
         "What the model learns to give for a text. With auto it is told from the data and the base model, and the "
         "run says what was chosen and why.",
         common, anyValue, taskChoices()},
        {"seed", "Seed", AT(seed),
         "Decides the validation split, the batch order, dropout and new weights."},

        {"data.train", "Training file", AT(data.train),
         "A table or an annotation tool's export; a folder of files, of splits, or of a folder for each class; or "
         "the name of a data set on the Hugging Face hub. The only required setting.",
         common | movable | site},
        {"data.valid", "Validation file", AT(data.valid),
         "Scored at each evaluation. Unset, a share of the training file is held out.", common | movable},
        {"data.test", "Test file", AT(data.test),
         "Scored once at the end, with the best checkpoint.", common | movable},
        {"data.valid_fraction", "Validation share", AT(data.validFraction),
         "The share of training rows held out, label by label, when there is no validation file.", 0, belowOne},
        {"data.fold", "Held-out fold", AT(data.fold),
         "Holds out this one of data.fold_count equal parts of the training rows, counted from 1, in place of a "
         "share. The crossval command sets it for each of its runs. 0 is off.", 0, zeroOrMore},
        {"data.fold_count", "Folds to choose from", AT(data.foldCount),
         "How many parts data.fold chooses from.", 0, {2, 1000}},
        {"data.text", "Text column", AT(data.text),
         "A column's name, or its position from 0. Put a name that is a number in quotes. Generation takes a list "
         "of up to 16. For chat and preference it holds the prompts or the conversations, and for embedding the "
         "anchors.", common},
        {"data.text_pair", "Second text column", AT(data.textPair),
         "For tasks on two texts, such as a question and an answer. For embedding it holds the positives."},
        {"data.label", "Label column", AT(data.label),
         "A column's name or position. A list of columns means one column of 0 and 1 for each label. For embedding it "
         "holds the pairs' scores, if they have any.",
         common | labelling},
        {"data.target", "Target column", AT(data.target),
         "The text to be written. Rows with the same source, or a list in one cell, give several references.",
         common | writing},
        {"data.negatives", "Negative columns", AT(data.negatives),
         "For embedding: one column or a list, with texts that do not belong to the row's anchor. Unset, they are "
         "those with a usual name, such as negative.", common | searching},
        {"data.corpus", "Corpus", AT(data.corpus),
         "For embedding: a file or a folder of more texts. Each evaluation searches among them and the held-out "
         "rows' own, and hard negatives are mined from them too.", common | movable | searching},
        {"data.chosen", "Chosen column", AT(data.chosen),
         "For preference: the better answer. Unset, it is the column called chosen.", common | chatting},
        {"data.rejected", "Rejected column", AT(data.rejected),
         "For preference: the worse answer. Unset, it is the column called rejected.", common | chatting},
        {"data.system", "System prompt", AT(data.system),
         "Starts each conversation that has no system message of its own, in training and in use. Unset, it is "
         "the one that all training rows share, if they do.",
         common | chatting},
        {"data.plain_text", "Plain text", AT(data.plainText),
         "For chat: whether the rows are texts that are learnt whole, with no template. The model then continues a "
         "text in place of answering it.", chatting},
        {"data.label_separator", "Label separator", AT(data.labelSeparator),
         "Splits the label column into several labels.", labelling},
        {"data.label_format", "Label format", AT(data.labelFormat),
         "What a label cell holds. lists: labels in brackets, such as [a, b]. flags: a 0 or 1 for each label, such "
         "as [0, 1, 0]. verbatim: a label as it is typed, even ['a'] or a ClassLabel's number.",
         labelling, anyValue, {"auto", "labels", "lists", "flags", "verbatim"}},
        {"data.labels_count_from_one", "Labels count from 1", AT(data.labelsCountFromOne),
         "Whether the number 1 in the data is the first of data.label_names, and not the second.", labelling},
        {"data.label_names", "Label names", AT(data.labelNames),
         "A list, or a file with a name a line or a JSON list. It fixes the labels and their order. The data may "
         "then hold the names or their positions from 0.", movable | labelling},
        {"data.max_length", "Maximum tokens", AT(data.maxLength),
         "Longer rows are cut; for generation, each source is; for entities, they are read in windows. 0 means 256, "
         "or the model's limit if that is lower. For chat and preference it counts the prompt and the answer "
         "together. For embedding it counts each text apart, and a sentence-transformers model has its own default.",
         common, zeroOrMore},
        {"data.long_texts", "Long texts", AT(data.longTexts),
         "What happens to a text above data.max_length: cut loses its end, and windows reads it in overlapping parts.",
         labelling, anyValue, {"cut", "windows"}},
        {"data.max_windows", "Most windows", AT(data.maxWindows),
         "The most windows for one text. A longer text has them spread evenly over it.", labelling, oneOrMore},
        {"data.window_pooling", "Window pooling", AT(data.windowPooling),
         "How the windows' scores become the text's: mean, or max for labels that one passage decides.",
         labelling, anyValue, {"auto", "mean", "max"}},
        {"data.max_target_length", "Maximum target tokens", AT(data.maxTargetLength),
         "Longer targets are cut. It counts the tokens that start and end one.", writing, {3, 1e9}},
        {"data.header", "Header row", AT(data.header),
         "Whether the first row of a delimited file names the columns."},
        {"data.delimiter", "Separator", AT(data.delimiter),
         "One character, or tab. With auto it is whichever of comma, tab, semicolon and | gives even rows."},
        {"data.quote", "Quote mark", AT(data.quote),
         "The character that encloses a cell, or none if quote marks are just text."},
        {"data.skip_rows", "Lines to skip", AT(data.skipRows),
         "Lines to pass over at the top of a delimited file.", 0, zeroOrMore},
        {"data.encoding", "Encoding", AT(data.encoding),
         "The encoding of text files, such as windows-1252, UTF-16 or GB18030. A byte order mark overrules it."},
        {"data.sheet", "Sheet", AT(data.sheet),
         "The name of the sheet to read in an .xlsx workbook. It is needed if several sheets hold data."},
        {"data.subset", "Subset", AT(data.subset),
         "Which subset of a hub data set to use, if it has several."},
        {"data.corrections", "Corrections file", AT(data.corrections),
         "Rows to relabel, drop or add, and labels to rename. Unset, it is the training file's name with "
         ".corrections.jsonl added, if there is such a file. With none, the data is used as it is."},
        {"data.valid_layout", "Validation file's layout", AT(data.validLayout),
         "Where that file differs from the training file, such as {encoding: UTF-8, skip_rows: 0}. It takes header, "
         "delimiter, quote, skip_rows, encoding, sheet, text, text_pair, label, label_format, target, negatives, "
         "chosen and rejected."},
        {"data.test_layout", "Test file's layout", AT(data.testLayout),
         "The same for the test file."},
        {"data.reading_version", "Reading version", AT(data.readingVersion),
         "The rules by which files are read and split. Runs of the first release have 1, so that they keep their "
         "labels and their split. Leave it out of a new configuration.", 0, {1, 3}},

        {"model.base", "Base model", AT(model.base),
         "A Hugging Face name, a model folder, a checkpoint, a run (for its best checkpoint), or scratch/tiny: a "
         "small untrained model that needs no download. For chat and preference the default is "
         "HuggingFaceTB/SmolLM2-135M-Instruct.", common | movable | Field::Folder},
        {"model.quantize", "Quantize", AT(model.quantize),
         "Holds a decoder's frozen matrices in 8 or 4 bits, to save memory. With none they stay in their stored type.",
         chatting, anyValue, {"none", "int8", "int4"}},
        {"model.chat_template", "Chat template", AT(model.chatTemplate),
         "A Jinja file that lays out a conversation, in place of the model's own template.", movable | chatting},
        {"model.pooling", "Pooling", AT(model.pooling),
         "Whether the head reads a text's first token or the mean of all. With auto a trained head keeps its own; a "
         "new one reads the mean in the auto recipe, and in the plain one the first token, unless the model's "
         "config.json says otherwise.",
         labelling, anyValue, {"auto", "first", "mean"}},
        {"model.dropout", "Dropout", AT(model.dropout),
         "Replaces all of the model's own dropout rates.", 0, belowOne},
        {"model.freeze_embeddings", "Freeze embeddings", AT(model.freezeEmbeddings),
         "Leaves the embedding tables as they are."},
        {"model.freeze_layers", "Frozen layers", AT(model.freezeLayers),
         "Leaves this many of the lowest layers as they are, and the embeddings below them.", 0, zeroOrMore},
        {"model.lora.enabled", "Use LoRA", AT(model.lora.enabled),
         "Trains small adapters and the head, and freezes the rest. Any other key under model.lora turns it on."},
        {"model.lora.rank", "Adapter rank", AT(model.lora.rank),
         "The inner size of each adapter.", 0, {1, 4096}},
        {"model.lora.alpha", "Adapter alpha", AT(model.lora.alpha),
         "An adapter's output is scaled by alpha / rank.", 0, positive},
        {"model.lora.dropout", "Adapter dropout", AT(model.lora.dropout),
         "Dropout on an adapter's input.", 0, belowOne},
        {"model.lora.targets", "Adapter targets", AT(model.lora.targets),
         "The projections that get an adapter. The names are the same in every model family. Only a gated MLP, as "
         "Llama's is, has a gate.",
         0, anyValue, {"query", "key", "value", "attention_output", "gate", "intermediate", "output"}},

        {"generation.beam_size", "Beams", AT(generation.beamSize),
         "Hypotheses that the search keeps. 1 is greedy.", writing, {1, 256}},
        {"generation.length_penalty", "Length penalty", AT(generation.lengthPenalty),
         "The winner has the highest log probability / ((5 + length) / 6) ^ this. More favours longer outputs.",
         writing, {-10, 10}},
        {"generation.no_repeat_ngram", "No repeats of length", AT(generation.noRepeatNgram),
         "No run of this many tokens is written twice. 0 is off.", writing, zeroOrMore},
        {"generation.max_new_tokens", "Most tokens written", AT(generation.maxNewTokens),
         "Writing ends after this many. 0 leaves it to data.max_target_length or, for chat and preference, to the "
         "lengths of the data.", writing | chatting, zeroOrMore},
        {"generation.temperature", "Temperature", AT(generation.temperature),
         "Divides the logits before a token is drawn. 0 always takes the likeliest token.", chatting, {0, 100}},
        {"generation.top_p", "Top-p", AT(generation.topP),
         "Draws only from the likeliest tokens whose probabilities add up to this. 1 is off.",
         chatting, {.minimum = 0, .maximum = 1, .excludesMinimum = true}},
        {"generation.stop", "Stop texts", AT(generation.stop),
         "An answer ends before the first of these texts, as well as at the model's end token. Give one text, or a "
         "list in brackets.", chatting},
        {"generation.eval_sources", "Sources to validate on", AT(generation.evalSources),
         "Each evaluation decodes at most this many validation sources, always the same. 0 is all.",
         writing | chatting, zeroOrMore},
        {"generation.mask_prob", "Target noise", AT(generation.maskProb),
         "In training, the share of earlier target tokens that are hidden.", writing, upToOne},
        {"generation.random_noise", "Random noise", AT(generation.randomNoise),
         "Hides them behind random tokens, and not behind the mask token.", writing},
        {"generation.continuous_position", "Continuous positions", AT(generation.continuousPosition),
         "false counts the positions afresh in each source and in the target.", writing},
        {"generation.weight_sharing", "Tied output", AT(generation.weightSharing),
         "The output layer is the embedding table.", writing},
        {"generation.target_type", "Target's type id", AT(generation.targetType),
         "The token type that marks the output. The sources have the types from 0, and 0 here means the next after "
         "theirs.", writing, {0, 255}},

        {"embedding.query_prompt", "Query prompt", AT(embedding.queryPrompt),
         "Put before each anchor, and before both texts of a scored pair. Unset, it is the base model's, which "
         "none turns off.", searching},
        {"embedding.document_prompt", "Document prompt", AT(embedding.documentPrompt),
         "The same for positives, negatives and the corpus.", searching},
        {"embedding.hard_negatives", "Hard negatives", AT(embedding.hardNegatives),
         "Adds this many negatives to each row: the texts that the starting model puts nearest to its anchor, of "
         "those that are clearly further away than its positive. 0 is off.", common | searching, {0, 100}},
        {"embedding.scale", "Similarity scale", AT(embedding.scale),
         "Multiplies the cosines in the loss. It is 1 / temperature.",
         searching, {.minimum = 0, .maximum = 1000, .excludesMinimum = true}},
        {"embedding.sizes", "Matryoshka sizes", AT(embedding.sizes),
         "Also trains and scores the vectors cut to each of these sizes, such as [128, 64].",
         searching | Field::WholeNumbers, oneOrMore},
        {"embedding.size", "Vector size", AT(embedding.size),
         "In use, the vectors are cut to this size. 0 keeps the model's own.", movable | searching, zeroOrMore},
        {"embedding.role", "Texts are", AT(embedding.role),
         "In use, which of the two prompts the texts get. With auto their column's name decides.",
         movable | searching, anyValue, {"auto", "query", "document"}},

        {"train.recipe", "Recipe", AT(train.recipe),
         "auto chooses each setting that you leave unset from the data and the model; plain gives it its default. "
         "Unset, it is auto, unless a classifier's or a generator's configuration has settings under train, "
         "optimizer, schedule or checkpoint other than device, threads, precision and tensorboard.",
         0, anyValue, {"auto", "plain"}},
        {"train.epochs", "Epochs", AT(train.epochs),
         "Passes over the training rows.", common | site, {1, 1e6}},
        {"train.batch_size", "Batch size", AT(train.batchSize),
         "Rows in one forward and backward pass, for each process.", site, oneOrMore},
        {"train.gradient_accumulation_steps", "Batches per update", AT(train.gradientAccumulationSteps),
         "Batches that are added up into one update. A short last group is applied at the end of its epoch.",
         0, oneOrMore},
        {"train.eval_every_n_batches", "Evaluate every n batches", AT(train.evalEveryNBatches),
         "Evaluates within an epoch as well as at its end. 0 is off.", 0, zeroOrMore},
        {"train.eval_every_n_steps", "Evaluate every n updates", AT(train.evalEveryNSteps),
         "Counted across epochs, in place of the evaluation at each epoch's end. One more comes last. 0 is off.",
         0, zeroOrMore},
        {"train.eval_test", "Test at each evaluation", AT(train.evalTest),
         "Scores the test rows at each evaluation too. They cannot be monitored."},
        {"train.log_every_n_steps", "Log every n updates", AT(train.logEveryNSteps),
         "Writes the loss to the log. The curves have every update in any case. 0 is off.", movable, zeroOrMore},
        {"train.max_steps", "Maximum updates", AT(train.maxSteps),
         "Ends after this many updates; if train.epochs is set too, whichever comes first. 0 is off.", 0, zeroOrMore},
        {"train.baseline", "Baseline", AT(train.baseline),
         "What is scored, and offered as the first checkpoint, before the first update: a probe, which fits the "
         "head's output layer on the frozen model, or the untuned model.", 0, anyValue, {"none", "probe", "untuned"}},
        {"train.folds", "Cross-validation folds", AT(train.folds),
         "Trains this many more models, each without a part of the rows, and takes their scores in place of "
         "validation rows. The model that is kept trains on all rows. 0 is off.", labelling, {0, 100}},
        {"train.label_name_rows", "Learn the labels' names", AT(train.labelNameRows),
         "Adds each label's name as one more training row of that label.", labelling},
        {"train.contrastive", "Contrastive weight", AT(train.contrastive),
         "Adds this much of a loss that draws a batch's rows of one label together, and the others apart. Shuffled "
         "rows then come in pairs of one label. 0 is off.", labelling, {0, 100}},
        {"train.class_weights", "Class weights", AT(train.classWeights),
         "none, balanced, a list in label order, or {label: weight}. For multi_label they weigh the positive cells.",
         labelling},
        {"train.label_smoothing", "Label smoothing", AT(train.labelSmoothing),
         "The share of each target that is spread evenly over the outcomes.", 0, belowOne},
        {"train.preference_beta", "Preference beta", AT(train.preferenceBeta),
         "DPO's beta. A larger one keeps the model closer to the untuned one.", chatting, positive},
        {"train.recompute", "Recompute activations", AT(train.recompute),
         "Runs each block again for its gradients, which saves memory, takes longer and changes no result. With auto "
         "it is on if memory is short.", movable},
        {"train.shuffle", "Shuffle", AT(train.shuffle),
         "Takes the rows in a new order each epoch."},
        {"train.device", "Device", AT(train.device),
         "auto, cpu or cuda:N. With auto it is the first GPU, if this build has CUDA and there is one. "
         "Further processes take the next GPUs.", movable},
        {"train.precision", "Precision", AT(train.precision),
         "bf16 rounds the inputs of the training's matrix products; weights and evaluation stay in fp32. With auto it "
         "is bf16 only where that is faster. int8 is for using a trained model, and cannot train one.", movable, anyValue,
         {"auto", "fp32", "bf16", "int8"}, {"int8"}},
        {"train.threads", "Threads", AT(train.threads),
         "For each process. 0 shares out the cores.", movable, {0, 1024}},
        {"train.processes", "Processes", AT(train.processes),
         "Trains with this many MPI ranks, so that a step takes this many batches. A resume with another number "
         "keeps the steps as they were, and shares each out anew.", movable | site, {1, 4096}},
        {"train.tensorboard", "TensorBoard", AT(train.tensorboard),
         "Also writes the curves as TensorBoard's event files, in the run's folder tensorboard.", movable},

        {"optimizer.type", "Optimizer", AT(optimizer.type),
         "bertadam is Adam with no bias correction, clipping each tensor by its own norm.",
         0, anyValue, {"adamw", "bertadam", "sgd"}},
        {"optimizer.lr", "Learning rate", AT(optimizer.lr),
         "The base rate, which the schedules multiply.", site, positive},
        {"optimizer.head_lr", "Head's learning rate", AT(optimizer.headLr),
         "The base rate of the head. Unset, it is optimizer.lr.", 0, positive},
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
         "Its factor multiplies that of the first.", 0, anyValue, schedules},
        {"schedule.warmup_steps", "Warm-up updates", AT(schedule.warmupSteps),
         "For linear, bert_linear, constant and noam. 0 leaves it to schedule.warmup_proportion.", 0, zeroOrMore},
        {"schedule.warmup_proportion", "Warm-up share", AT(schedule.warmupProportion),
         "The share of all updates spent warming up, rounded down.", 0, upToOne},
        {"schedule.step_count", "Counting of updates", AT(schedule.stepCount),
         "The total that schedules and warm-up go by: the updates that run, or ERNIE-kit's formula, which rounds down.",
         0, anyValue, {"exact", "erniekit"}},
        {"schedule.distill_epochs", "Distillation epochs", AT(schedule.distillEpochs),
         "ERNIE-kit's td1_epoch, which lengthens that formula's total.", 0, {0, 1e6}},
        {"schedule.distill_batch_size", "Distillation batch size", AT(schedule.distillBatchSize),
         "ERNIE-kit's td1_batch_size. 0 means train.batch_size.", 0, zeroOrMore},
        {"schedule.step.epochs", "Epochs between cuts", AT(schedule.stepEpochs),
         "The rate is divided by 10 after each such stretch, three times at most.", 0, oneOrMore},
        {"schedule.cyclic.low", "Cycle's lowest rate", AT(schedule.cyclic.low),
         "The rate at the start of each cycle.", 0, notNegative},
        {"schedule.cyclic.high", "Cycle's highest rate", AT(schedule.cyclic.high),
         "The rate in the middle of the first cycle.", 0, positive},
        {"schedule.cyclic.half_period", "Half period", AT(schedule.cyclic.halfPeriod),
         "Updates from the lowest rate to the highest.", 0, oneOrMore},
        {"schedule.cyclic.mode", "Cycle shape", AT(schedule.cyclic.mode),
         "The height stays, halves with each cycle, or shrinks by gamma with each update.",
         0, anyValue, {"triangular", "triangular2", "exp_range"}},
        {"schedule.cyclic.gamma", "Cycle's gamma", AT(schedule.cyclic.gamma),
         "For exp_range.", 0, upToOne},
        {"schedule.plateau.monitor", "Plateau score", AT(schedule.plateau.monitor),
         "Looked at after each epoch."},
        {"schedule.plateau.factor", "Plateau factor", AT(schedule.plateau.factor),
         "Each cut multiplies the rate by this.", 0, belowOne},
        {"schedule.plateau.patience", "Plateau patience", AT(schedule.plateau.patience),
         "Epochs without improvement that pass before a cut.", 0, zeroOrMore},
        {"schedule.plateau.cooldown", "Plateau cooldown", AT(schedule.plateau.cooldown),
         "Epochs after a cut that don't count.", 0, zeroOrMore},
        {"schedule.plateau.min_lr", "Plateau's lowest rate", AT(schedule.plateau.minLr),
         "Cuts stop here.", 0, notNegative},
        {"schedule.cosine_restarts.period", "First period", AT(schedule.restartPeriod),
         "Epochs until the first restart.", 0, oneOrMore},
        {"schedule.cosine_restarts.t_mult", "Period multiplier", AT(schedule.restartMultiplier),
         "Each period is this many times the one before.", 0, oneOrMore},
        {"schedule.noam.factor", "Noam factor", AT(schedule.noamFactor),
         "Scales the rate, which noam works out from the model's width.", 0, positive},

        {"metrics.threshold", "Threshold", AT(metrics.threshold),
         "With multi_label or two classes, a label is predicted when its probability is above this.",
         labelling, upToOne},
        {"metrics.thresholds", "Thresholds by label", AT(metrics.thresholds),
         "For multi_label: {label: threshold}, or a list in label order. These labels use no other threshold.",
         labelling, upToOne},
        {"metrics.threshold_search", "Threshold search", AT(metrics.thresholdSearch),
         "Picks the threshold that gives the best of this score on the validation rows, or with per_label one for "
         "each label. It is stored with each checkpoint and used for testing and prediction.",
         labelling, anyValue, {"none", "f1_micro", "f1_macro", "per_label"}},
        {"metrics.calibrate", "Calibrate", AT(metrics.calibrate),
         "Rescales the logits at each evaluation, so that the probabilities fit the validation rows; for entities, "
         "shifts the logit of O to the best F1. Checkpoints and exports have this in their weights.", labelling},
        {"metrics.top_k", "Top-k accuracy", AT(metrics.topK),
         "Reports accuracy_topK for single_label with more than K labels. 0 is off.", labelling, zeroOrMore},
        {"metrics.derived", "Derived metrics", AT(metrics.derived),
         "Formulas over other metrics, which can be monitored: {balance: valid_f1_macro - 0.1 * valid_loss}."},

        {"checkpoint.monitor", "Deciding score", AT(checkpoint.monitor),
         "Ranks the checkpoints, and so decides which is the best model. A name that is not exact matches the closest "
         "metric, with a warning.", common},
        {"checkpoint.larger_better", "Larger is better", AT(checkpoint.largerBetter),
         "With auto it is the metric's own direction: down for losses, up for scores."},
        {"checkpoint.topk", "Best to keep", AT(checkpoint.topk),
         "How many of the best checkpoints stay. 0 is off, and -1 keeps one for every evaluation.",
         movable, {-1, 1e9}},
        {"checkpoint.last", "Keep last", AT(checkpoint.last),
         "Rewrites the resumable checkpoint named last after each epoch. Stopping writes it in any case.", movable},
        {"checkpoint.every_n_epochs", "Save every n epochs", AT(checkpoint.everyNEpochs),
         "Saves a checkpoint this often, whatever its score. 0 is off.", movable, zeroOrMore},
        {"checkpoint.every_n_batches", "Save every n batches", AT(checkpoint.everyNBatches),
         "Counted from the start of each epoch. 0 is off.", movable, zeroOrMore},
        {"checkpoint.every_n_steps", "Save every n updates", AT(checkpoint.everyNSteps),
         "Counted across epochs. One more save comes last. 0 is off.", movable, zeroOrMore},
        {"checkpoint.max", "Periodic saves to keep", AT(checkpoint.max),
         "The oldest periodic checkpoints beyond this are deleted. 0 keeps all.", movable, zeroOrMore},
        {"checkpoint.model_only", "Weights only", AT(checkpoint.modelOnly),
         "false makes periodic and best checkpoints resumable too, at about three times the size.", movable},
        {"checkpoint.peft_only", "Adapter only", AT(checkpoint.peftOnly),
         "With LoRA, saves just the adapter and the head. false saves the merged model as well.", movable},
        {"checkpoint.process_exclusion", "One save at a time", AT(checkpoint.processExclusion),
         "A run's ranks, and this user's runs that set this, save and load in turn, which lowers their peak load.",
         movable},
        {"checkpoint.folder", "Checkpoint folder", AT(checkpoint.folder),
         "Holds this run's checkpoints and no other's. Unset, it is checkpoints/ in the run folder.",
         movable | Field::Folder},

        {"early_stopping.enabled", "Stop early", AT(earlyStopping.enabled),
         "Ends the run when a metric stops improving. Any other key under early_stopping turns it on.", movable},
        {"early_stopping.monitor", "Stopping score", AT(earlyStopping.monitor),
         "loss is the training loss; use valid_loss or a valid_ score to catch overfitting."},
        {"early_stopping.patience", "Stopping patience", AT(earlyStopping.patience),
         "Stops after this many evaluations in a row without improvement.", movable, zeroOrMore},
        {"early_stopping.min_delta", "Least improvement", AT(earlyStopping.minDelta),
         "An improvement has to beat the best by more than this.", movable, notNegative},
        {"early_stopping.mode", "Stopping direction", AT(earlyStopping.mode),
         "With auto it is the metric's own direction.", 0, anyValue, {"auto", "min", "max"}},
        {"early_stopping.baseline", "Score to beat", AT(earlyStopping.baseline),
         "The value that the first improvement has to beat."},

        {"federation.enabled", "Federate", AT(federation.enabled),
         "Averages the weights with those of other sites. Any other key under federation turns it on."},
        {"federation.role", "Role", AT(federation.role),
         "A site trains; the coordinator averages. The coordinate command sets this.",
         common, anyValue, {"site", "coordinator"}},
        {"federation.address", "Address", AT(federation.address),
         "The coordinator's host:port. Any but a loopback address needs federation.credentials.", common | movable},
        {"federation.credentials", "Credentials", AT(federation.credentials),
         "This party's folder, as the credentials command made it. It turns on TLS and tokens.",
         common | movable | Field::Folder},
        {"federation.name_map", "Name map", AT(federation.nameMap),
         "What tensors are called on the way: none, mindspore, megatron, or a file.", Field::Folder},
        {"federation.id", "Site id", AT(federation.id),
         "Up to 64 letters, digits and . _ - that name this site.", common | site},
        {"federation.steps_per_round", "Updates per round", AT(federation.stepsPerRound),
         "How many updates this site makes between two averages. 0 means those of one epoch.", common | site, zeroOrMore},
        {"federation.proximal", "FedProx strength", AT(federation.proximal),
         "Adds this / 2 times the squared distance from the round's starting weights to the loss.", site, notNegative},
        {"federation.transfer", "Transfer as", AT(federation.transfer),
         "bf16 halves this site's traffic, and rounds the weights to 8 bits of precision each way.",
         movable | site, anyValue, {"fp32", "bf16"}},
        {"federation.use_agent", "Use an agent", AT(federation.useAgent),
         "Goes through this site's agent, which then holds the credentials.", movable | site},
        {"federation.agent_address", "Agent's address", AT(federation.agentAddress),
         "Where the agent listens. It has to be a loopback address.", movable | site},
        {"federation.patience", "Connection patience", AT(federation.patience),
         "Seconds for which a site keeps trying to reach the coordinator.", movable | site, zeroOrMore},
        {"federation.sites", "Sites", AT(federation.sites),
         "How many are waited for before the first round. More may join later.", common | movable | host, {1, 1000}},
        {"federation.rounds", "Rounds", AT(federation.rounds),
         "How often the weights are averaged. It sets the length of each site's run.", common | host, {1, 1e6}},
        {"federation.quorum", "Quorum", AT(federation.quorum),
         "The fewest usable uploads that make a round.", common | movable | host, {1, 1000}},
        {"federation.deadline", "Deadline", AT(federation.deadline),
         "Seconds from a round's start after which it closes without the sites that are missing.",
         common | movable | host, {0.1, 1e9}},
        {"federation.weighting", "Weighting", AT(federation.weighting),
         "Each site counts by the examples that it trained on in the round, or equally.",
         host, anyValue, {"examples", "equal"}},
        {"federation.shards", "Shards", AT(federation.shards),
         "Model-parallel ranks at each site, which are averaged apart. More than 1 needs model.base: none.",
         host, {1, 1024}},
        {"federation.max_megabytes", "Largest upload", AT(federation.maxMegabytes),
         "The most that a site may upload in a round, in MB. A larger upload is refused before it is read.", movable | host, oneOrMore},
    };
    // clang-format on
}

#undef AT

}

bool Field::mattersToTask(const Config& config) const {
    // Until the data has been read, auto counts as the first task unless a setting says otherwise.
    const auto& table = taskSettings();
    const auto named = std::ranges::find(table, config.generates() ? "generation" : config.task, &TaskSettings::task);
    const auto& task = named == table.end() ? table.front() : *named;
    if (std::ranges::count(task.ignores, key) > 0) return false;
    const unsigned taskTraits = traits & (labelling | writing | chatting | searching);
    return taskTraits == 0 || (taskTraits & task.trait) != 0 || std::ranges::count(task.alsoUses, key) > 0;
}

bool predatesAutoRecipe(const std::string& task) {
    const auto named = std::ranges::find(taskSettings(), task, &TaskSettings::task);
    return named == taskSettings().end() || named->predatesAutoRecipe;
}

const std::vector<Field>& fields() {
    static const auto table = makeFields();
    return table;
}

}
