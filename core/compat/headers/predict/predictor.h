#include "core/compat/deprecated.h"
#include "core/predict/loaded_model.h"
#include "core/predict/prediction_files.h"
#include "core/tasks/classification/evaluation.h"
#include "core/tasks/generation/generator.h"

namespace trainyard {

struct Prediction {
    std::vector<int> labels;  // the most probable first
    std::vector<double> probabilities;
    std::string text;  // from a model that writes, which has neither of those
};

// A classifier or a generator. LoadedModel takes its place, for every task.
class TRAINYARD_DEPRECATED("use LoadedModel") Predictor {
public:
    // Throws InputError for a model of any other task.
    explicit Predictor(const std::filesystem::path& source, const Strings& assignments = {},
                       const Watcher& watcher = {});

    const std::filesystem::path& folder() const { return m_model->folder(); }
    bool writes() const { return m_model->task() == "generation"; }
    std::size_t sourceCount() const { return m_model->sourceCount(); }
    const LabelSet& labels() const { return m_model->labels(); }
    const DataConfig& dataSettings() const { return m_model->dataSettings(); }
    double threshold() const { return m_model->threshold(); }
    void setThreshold(double threshold) { m_model->setThreshold(threshold); }

    Examples readAnswered(const std::filesystem::path& file, Strings& warnings) const {
        return m_model->readAnswered(file, warnings);
    }
    Evaluation evaluate(const Examples& rows, const Watcher& watcher = {});
    WritingReport evaluateWriting(const Examples& rows, const Watcher& watcher = {});
    std::vector<Prediction> predict(const Examples& rows, const Watcher& watcher = {});
    void exportTo(const std::filesystem::path& folder) const { m_model->exportTo(folder); }

private:
    std::unique_ptr<LoadedModel> m_model;
};

std::string formatPredictions(const Examples& rows, const std::vector<Prediction>& predictions, const LabelSet& labels,
                              PredictionFormat format);
void writePredictions(const std::filesystem::path& file, const Examples& rows,
                      const std::vector<Prediction>& predictions, const LabelSet& labels);

}
