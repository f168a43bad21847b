#pragma once

#include "core/config/fields.h"
#include "core/config/recipe.h"
#include "core/sweep/sweep.h"

#include <QDialog>

class QComboBox;
class QLabel;
class QLineEdit;
class QSpinBox;
class QVBoxLayout;

namespace trainyard::ui {

// Asks which settings to vary, and checks the values as they are typed.
class SweepDialog : public QDialog {
    Q_OBJECT

public:
    // It offers the settings of `task`, which is what auto was found to mean. `choices` are the recipe's.
    SweepDialog(QWidget* parent, Config base, const std::string& task, RecipeChoices choices);

    const std::vector<Trial>& trials() const { return m_trials; }

private:
    struct AxisRow {
        QComboBox* key = nullptr;
        QLineEdit* values = nullptr;
    };

    QComboBox* makeSettingList() const;
    QString hintFor(const Field& field) const;
    void addAxis();
    void refresh();

    Config m_base;
    RecipeChoices m_choices;
    std::vector<const Field*> m_settings;
    std::vector<Trial> m_trials;
    QList<AxisRow> m_axes;
    QVBoxLayout* m_axisLayout;
    QComboBox* m_method;
    QSpinBox* m_draws;
    QLabel* m_outcome;
    QPushButton* m_start = nullptr;
};

}
