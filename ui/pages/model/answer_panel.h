#pragma once

#include "core/base/strings.h"
#include "ui/services/background.h"

#include <QWidget>

#include <optional>

class QStackedLayout;

namespace trainyard {
class LoadedModel;
}

namespace trainyard::ui {

class DataTable;
class PredictionView;

// Loads one model, and shows its answer to a text in its task's view.
class AnswerPanel : public QWidget {
    Q_OBJECT

public:
    explicit AnswerPanel(QString name);

    // Loads it in the background. An empty path leaves `hint` showing.
    void setModel(const std::filesystem::path& folder, const QString& hint = {});
    // Without a threshold, the model uses its own.
    void answer(const Strings& texts, std::optional<double> threshold);

signals:
    void loaded(int texts);

private:
    void useModel(std::shared_ptr<LoadedModel> model);
    void predict();
    void showHint(const QString& hint);

    QString m_name;
    std::filesystem::path m_folder;
    std::shared_ptr<LoadedModel> m_model;  // predicts only on the background thread
    std::size_t m_textCount = 1;
    Strings m_texts;
    std::optional<double> m_threshold;
    QStackedLayout* m_layout;
    DataTable* m_hint;
    PredictionView* m_view = nullptr;
    Background m_background;
};

}
