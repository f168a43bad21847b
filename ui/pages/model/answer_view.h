#pragma once

#include "core/data/examples.h"
#include "ui/common/data_table.h"
#include "ui/services/background.h"

namespace trainyard {
class Predictor;
struct Prediction;
}

namespace trainyard::ui {

// One model's answer: what it writes, or its labels with the probability of each.
class AnswerView : public QWidget {
    Q_OBJECT

public:
    explicit AnswerView(const char* name);

    // Loads it in the background. An empty path leaves `hint` showing.
    void setModel(const std::filesystem::path& folder, const QString& hint = {});
    // Without a threshold, the model's own counts.
    void answer(const Strings& texts, std::optional<double> threshold);

signals:
    void loaded(int texts);

private:
    void predict();
    void showPrediction(const Prediction& prediction);

    std::filesystem::path m_folder;
    std::shared_ptr<Predictor> m_predictor;  // predicts only on the background thread
    Strings m_texts;
    std::optional<double> m_threshold;
    QLabel* m_answer;
    QLabel* m_written;
    TableOf<std::pair<std::string, double>>* m_table;
    Background m_background;
};

}
