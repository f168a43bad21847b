#pragma once

#include "core/store/checkpoints.h"
#include "core/tasks/task_predictor.h"

namespace trainyard {

class TaskDefinition;

// A trained model of any task, loaded for inference. Use it from one thread. Throws InputError or Stopped.
class LoadedModel {
public:
    // From a checkpoint, a run (for its best one), or a model that transformers saved, in a folder or on the hub.
    // `assignments` change, as --set does, how data is read, the threshold, the search and the device.
    explicit LoadedModel(const std::filesystem::path& source, const Strings& assignments = {},
                         const Watcher& watcher = {});
    LoadedModel(const LoadedModel&) = delete;
    LoadedModel& operator=(const LoadedModel&) = delete;

    const std::filesystem::path& folder() const { return m_folder; }
    // What was asked for, which may be a run.
    const std::filesystem::path& source() const { return m_source; }
    // Makes `run` the source, if this checkpoint is its. An outside checkpoint folder may not lead back to its run.
    void setRun(const std::filesystem::path& run);
    // The task's name, as in the setting `task`.
    const std::string& task() const { return m_config.task; }
    // The number of texts in a row. A model trained elsewhere does not record it: it gives 1, but also accepts pairs.
    std::size_t sourceCount() const { return std::max<std::size_t>(1, m_config.data.sources().size()); }
    // The same for a row to predict.
    std::size_t textsToPredict() const { return m_predictor->textsToPredict().value_or(sourceCount()); }
    const LabelSet& labels() const { return m_predictor->labels(); }
    // Its train, valid and test are empty unless they were assigned, to say where the run's files are now.
    const DataConfig& dataSettings() const { return m_config.data; }
    double threshold() const { return m_config.metrics.threshold; }
    // Each label's own, by name. Empty if they all use threshold().
    Results thresholds() const { return m_predictor->thresholdsByLabel(); }
    // For all labels, in place of any that the checkpoint has for each.
    void setThreshold(double threshold);
    // Goes back to the checkpoint's.
    void resetThreshold();
    // Whether other thresholds were asked for than those that its recorded scores were measured with.
    bool decidesUnlikeItsCheckpoint() const;
    // Answers below it are to be marked as unsure. An export keeps it.
    std::optional<double> leastConfidence() const { return m_info.leastConfidence; }
    // In place of the checkpoint's. 0 is none. Throws InputError if this model's answers have no confidence.
    void setLeastConfidence(double least);
    // The further texts that an evaluation searches among, in place of data.corpus. Empty for none.
    void setCorpus(const std::filesystem::path& file) { m_config.data.corpus = file; }

    // What `assignments` set, over the defaults.
    const Config& assigned() const { return m_assigned; }
    const Strings& assignedKeys() const { return m_config.data.keysSetForFile; }
    // About the model's files.
    const Strings& warnings() const { return m_model.warnings; }

    // A file with its answers, or only its texts. It is read as the training data was, unless it contradicts that.
    Examples readAnswered(const std::filesystem::path& file, Strings& warnings) const;
    Examples readTexts(const std::filesystem::path& file, Strings& warnings) const;
    // The same a part at a time.
    void readTexts(const std::filesystem::path& file, Strings& warnings, const RowSink& take) const;

    std::shared_ptr<const Predictions> predict(const Examples& rows, const Watcher& watcher = {});
    std::shared_ptr<const ScoreReport> evaluate(std::shared_ptr<const Examples> rows, const Watcher& watcher = {});

    // What checkpoint.json says. For a model that another program saved, it has only the defaults.
    const CheckpointInfo& info() const { return m_info; }

    // Writes a whole model with any adapter merged in, and no training state, to a new or empty folder. Like every
    // export, it gets a model card.
    void exportTo(const std::filesystem::path& folder) const;
    // Whether there is a LoRA adapter to export by itself.
    bool hasAdapter() const;
    // Writes only that, as peft loads it, with the tokenizer and no training state, to a new or empty folder.
    void exportAdapterTo(const std::filesystem::path& folder) const;

    // Its files, with every adapter. DecoderWeights gives a decoder's merged tensors from them, one at a time.
    const ModelSource& model() const { return m_model; }
    // As the run stored them, with the assignments.
    const Config& settings() const { return m_config; }
    // Whether it is a decoder whose learner can switch the last adapter off, which gives the untuned model.
    bool hasSeparateAdapter() const { return m_hasSeparateAdapter; }
    // The hub name or the folder of the model that it was tuned from. Empty if that is not known or is gone, if
    // it cannot do the task untuned, or for a decoder that started from random weights.
    std::string untunedBase() const;
    // That model with these settings and this chat template, downloaded if need be. Null if there is none.
    std::unique_ptr<LoadedModel> loadUntuned(const Watcher& watcher = {}) const;
    // This model again, with another train.precision.
    std::unique_ptr<LoadedModel> loadInPrecision(const std::string& precision, const Watcher& watcher = {}) const;
    // This decoder again, with other weights that have any adapter merged in.
    std::unique_ptr<LoadedModel> loadWithWeights(const WeightSource& weights) const;

    // Gives access to functions that are specific to one task's predictor.
    const TaskPredictor& predictor() const { return *m_predictor; }
    Learner& learner() { return *m_learner; }
    const Learner& learner() const { return *m_learner; }
    // The shape of its network, with the task's head.
    LearnerSpec networkSpec() const;

private:
    LoadedModel() = default;

    void applyAssignments(const Strings& assignments);
    void makePredictor(const TaskDefinition& task, bool labelsByPosition);
    void load(const TaskDefinition& task, bool labelsByPosition);
    std::unique_ptr<LoadedModel> unloadedCopy() const;
    CheckpointInfo exportInfo() const;
    std::filesystem::path adapterFolder() const;
    // The name, revision and fingerprint of the model that it was tuned from, as far as they are known.
    Facts untunedFacts() const;

    std::filesystem::path m_source;
    std::filesystem::path m_folder;
    CheckpointInfo m_info;
    ModelSource m_model;
    Config m_config;
    Config m_assigned;
    std::unique_ptr<TaskPredictor> m_predictor;  // refers to the model and the configuration
    std::unique_ptr<Learner> m_learner;
    bool m_hasSeparateAdapter = false;
};

// Whether a model's folder has a LoRA adapter to export by itself: as all its weights, or beside the merged ones.
bool holdsAdapter(const std::filesystem::path& folder);

}
