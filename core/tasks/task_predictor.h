#pragma once

#include "core/data/dataset.h"
#include "core/data/text_parts.h"
#include "core/metrics/results.h"
#include "core/models/head.h"
#include "core/tasks/row_scores.h"

namespace trainyard {

class ReplyBatch;
class TaskExport;

// A model's answers to some rows, in the forms that files and the terminal take. A task's view casts it to the
// task's own class.
class Predictions {
public:
    virtual ~Predictions() = default;

    // Adds the answer's keys to an object that holds the row's texts.
    virtual void addKeys(std::size_t row, Json& object) const = 0;
    // For a table: the names of the columns after the texts, and a row's cells in them.
    virtual Strings columns() const = 0;
    virtual Strings cells(std::size_t row) const = 0;
    virtual bool isNumberColumn(std::size_t /*column*/) const { return false; }
    // One line for a person.
    virtual std::string summary(std::size_t row) const = 0;

    // How many of the columns, at their end, are the labels' probabilities.
    virtual std::size_t probabilityColumns() const { return 0; }
    virtual bool hasConfidence() const { return false; }
    // The probability of the least certain choice that the row's answer rests on.
    virtual double confidence(std::size_t /*row*/) const { return NAN; }

    // Above 0 if each answer is a vector of so many numbers. It is then the only column, and files take it from here.
    virtual std::size_t vectorSize() const { return 0; }
    virtual std::span<const float> vectorOf(std::size_t /*row*/) const { return {}; }
};

// How a model did on rows whose answers are known.
class ScoreReport {
public:
    virtual ~ScoreReport() = default;

    virtual Results metrics() const = 0;
    // What evaluate prints, with --json and without. The text is safe for a terminal.
    virtual Json json() const = 0;
    virtual std::string text() const = 0;
    // For comparing two models. A task that cross-validates gives one for each row that was scored, in their order.
    virtual RowScores rowScores() const { return {}; }
};

// A conversation with a model, which remembers the turns so far.
class Dialogue {
public:
    using TextSink = std::function<void(std::string_view)>;

    virtual ~Dialogue() = default;
    // Adds the user's turn and the model's. `take` gets the answer as it is written, in whole characters.
    // Returns warnings, as that the answer is unfinished. After an InputError, as for a message that does not fit, the
    // conversation is as it was.
    virtual Strings reply(const std::string& message, const TextSink& take, const Watcher& watcher) = 0;
};

// What a task is given to use a trained model. The references outlive its predictor.
struct PredictorSetup {
    Config& config;  // as the run stored it, with the user's changes. The task settles `task` and the lengths in it
    const ModelSource& model;
    bool labelsByPosition = false;  // whether data files may give a label as its position
    Results thresholds;             // the checkpoint's, by label
    FormerNames formerLabels;       // see LabelSet
};

// All that using a trained model needs of its task. Errors are InputError, or Stopped.
class TaskPredictor {
public:
    virtual ~TaskPredictor() = default;

    virtual const Head& head() const = 0;
    virtual const LabelSet& labels() const;
    // The thresholds in use, if each label has its own.
    virtual Results thresholdsByLabel() const { return {}; }

    // A file with its answers, read with the run's `settings` unless it contradicts them.
    virtual Examples readAnswered(const std::filesystem::path& file, const DataConfig& settings,
                                  Strings& warnings) const = 0;
    // A file to predict, a part at a time. No row is skipped.
    virtual void readTexts(const std::filesystem::path& file, const DataConfig& settings, Strings& warnings,
                           const RowSink& take) const {
        loadTextsInParts(file, settings, warnings, take);
    }

    virtual std::shared_ptr<const Predictions> predict(Learner& learner, const Examples& rows,
                                                       const Watcher& watcher) const = 0;
    virtual std::shared_ptr<const ScoreReport> evaluate(Learner& learner, std::shared_ptr<const Examples> rows,
                                                        const Watcher& watcher) const = 0;
    // The same from the rows' logits, for a task that cross-validates. Null for any other.
    virtual std::shared_ptr<const ScoreReport> evaluateLogits(const std::shared_ptr<const Examples>& /*rows*/,
                                                              const std::vector<float>& /*logits*/) const {
        return nullptr;
    }

    // Null for a task that does not chat. Without `system` it has the system prompt that `predict` gives a bare text,
    // and its first answer is predict's. The learner and this predictor have to outlive it.
    virtual std::unique_ptr<Dialogue> startDialogue(Learner& /*learner*/,
                                                    const std::optional<std::string>& /*system*/) const {
        return nullptr;
    }

    // The number of texts in a row to predict, if that is not the number in a training row.
    virtual std::optional<std::size_t> textsToPredict() const { return std::nullopt; }
    // Whether an encoder does this task before it is tuned, so that the base model is worth comparing with.
    virtual bool worksUntuned() const { return false; }
    // About the model's files that only this task reads.
    virtual Strings modelWarnings() const { return {}; }
    // What readTexts would warn of, for texts that come from no file.
    virtual Strings typedTextWarnings() const { return {}; }

    // What exports need of the task. This predictor has to outlive it. If it is null, there is no ONNX form or snippet.
    virtual std::shared_ptr<const TaskExport> exportDetails() const { return nullptr; }
    // For a server. Null for a task that does not chat. The learner and this predictor have to outlive it.
    virtual std::shared_ptr<ReplyBatch> startReplies(Learner& /*learner*/) const { return nullptr; }
    // Says that a text to predict is a query, or else a document. Only an embedding model reads the two differently.
    virtual void markRole(Example& /*row*/, bool /*isQuery*/) const {}
};

inline const LabelSet& TaskPredictor::labels() const {
    static const LabelSet none;
    return none;
}

}
