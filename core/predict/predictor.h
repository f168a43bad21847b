#pragma once

#include "core/config/config.h"
#include "core/model/model_source.h"
#include "core/store/checkpoints.h"
#include "core/train/evaluation.h"

namespace trainyard {

struct Prediction {
    std::vector<int> labels;  // the most probable first
    std::vector<double> probabilities;
};

// A trained classifier, loaded to be used. Keep it to one thread.
class Predictor {
public:
    // From a checkpoint, a run (for its best one), or a classifier that transformers saved. `assignments` change,
    // as --set does, how data is read and the threshold and device. Throws InputError.
    explicit Predictor(const std::filesystem::path& source, const Strings& assignments = {},
                       const Watcher& watcher = {});

    const std::filesystem::path& folder() const { return m_folder; }
    const LabelSet& labels() const { return m_labels; }
    const DataConfig& dataSettings() const { return m_config.data; }
    double threshold() const { return m_config.metrics.threshold; }
    void setThreshold(double threshold) { m_config.metrics.threshold = threshold; }

    Evaluation evaluate(const Examples& rows, const Watcher& watcher = {});
    std::vector<Prediction> predict(const Examples& rows, const Watcher& watcher = {});
    // Writes a whole model with any adapter merged in, and no training state, to a new or empty folder.
    void exportTo(const std::filesystem::path& folder) const;

private:
    std::filesystem::path m_folder;
    CheckpointInfo m_info;
    ModelSource m_model;
    Config m_config;
    LabelSet m_labels;
    std::unique_ptr<Learner> m_learner;
};

}
