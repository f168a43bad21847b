#pragma once

#include "core/config/config.h"
#include "core/store/checkpoints.h"
#include "core/tasks/classification/evaluation.h"
#include "core/tasks/generation/generator.h"

namespace trainyard {

struct Prediction {
    std::vector<int> labels;  // the most probable first
    std::vector<double> probabilities;
    std::string text;  // from a model that writes, which has neither of those
};

// A trained model, loaded to be used. Keep it to one thread.
class Predictor {
public:
    // From a checkpoint, a run (for its best one), or a classifier that transformers saved. `assignments` change,
    // as --set does, how data is read, the threshold, the search and the device. Throws InputError.
    explicit Predictor(const std::filesystem::path& source, const Strings& assignments = {},
                       const Watcher& watcher = {});

    const std::filesystem::path& folder() const { return m_folder; }
    bool writes() const { return m_infilling.has_value(); }
    // The texts in each row.
    std::size_t sourceCount() const { return std::max<std::size_t>(1, m_config.data.sources().size()); }
    const LabelSet& labels() const { return m_labels; }
    const DataConfig& dataSettings() const { return m_config.data; }
    double threshold() const { return m_config.metrics.threshold; }
    void setThreshold(double threshold) { m_config.metrics.threshold = threshold; }

    // A file laid out like the training data, with its labels or targets.
    Examples readAnswered(const std::filesystem::path& file, Strings& warnings) const;
    // The first for a classifier, the second for a model that writes.
    Evaluation evaluate(const Examples& rows, const Watcher& watcher = {});
    WritingReport evaluateWriting(const Examples& rows, const Watcher& watcher = {});
    std::vector<Prediction> predict(const Examples& rows, const Watcher& watcher = {});
    // Writes a whole model with any adapter merged in, and no training state, to a new or empty folder.
    void exportTo(const std::filesystem::path& folder) const;

private:
    void readLabels(bool ours);
    std::vector<Prediction> write(const Examples& rows, const Watcher& watcher);

    std::filesystem::path m_folder;
    CheckpointInfo m_info;
    ModelSource m_model;
    Config m_config;
    LabelSet m_labels;
    std::optional<Infilling> m_infilling;
    std::unique_ptr<Learner> m_learner;
};

}
