#pragma once

#include "ui/common/background.h"

#include <QWidget>

class QLabel;
class QLineEdit;
class QProgressBar;

namespace trainyard {
class Predictor;
struct Prediction;
}

namespace trainyard::ui {

// Labels a text as it is typed, with a checkpoint that has been loaded.
class TryPanel : public QWidget {
    Q_OBJECT

public:
    TryPanel();

    void load(const std::filesystem::path& checkpoint);
    void unload();

signals:
    void failed(const trainyard::Problem& problem);

private:
    struct Row {
        QLabel* label = nullptr;
        QProgressBar* bar = nullptr;
        QLabel* share = nullptr;
    };

    void predict();
    void showPrediction(const Prediction& prediction);

    QLabel* m_source;
    QLineEdit* m_text;
    QLineEdit* m_pair;
    QLabel* m_answer;
    std::vector<Row> m_rows;
    std::shared_ptr<Predictor> m_predictor;  // predicts only on the background thread
    Background m_background;
};

}
