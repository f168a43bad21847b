#pragma once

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
    SweepDialog(QWidget* parent, Config base);

    const std::vector<Trial>& trials() const { return m_trials; }

private:
    struct AxisRow {
        QComboBox* key = nullptr;
        QLineEdit* values = nullptr;
    };

    void addAxis(const QString& key);
    void refresh();

    Config m_base;
    std::vector<Trial> m_trials;
    QList<AxisRow> m_axes;
    QVBoxLayout* m_axisLayout;
    QComboBox* m_method;
    QSpinBox* m_draws;
    QLabel* m_outcome;
    QPushButton* m_start = nullptr;
};

}
