#pragma once

#include <QWidget>

#include <filesystem>
#include <optional>

class QComboBox;
class QLabel;
class QLineEdit;
class QVBoxLayout;

namespace trainyard::ui {

class AnswerPanel;

// Answers a text as it is typed, with the loaded model and with any other beside it.
class TryPanel : public QWidget {
    Q_OBJECT

public:
    struct Choice {
        QString name;
        std::filesystem::path folder;
    };

    TryPanel();

    void setModels(const Choice& loaded, const QList<Choice>& others);
    void setThreshold(std::optional<double> threshold);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void showTexts(int count);
    void chooseOther();
    void answer();

    std::filesystem::path m_loaded;
    std::optional<double> m_threshold;
    QVBoxLayout* m_textLayout;
    QList<QLineEdit*> m_texts;
    int m_shownTexts = 0;
    QLabel* m_firstName;
    QComboBox* m_other;
    AnswerPanel* m_first;
    AnswerPanel* m_second;
};

}
