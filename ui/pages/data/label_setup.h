#pragma once

#include "ui/pages/data/label_job.h"

#include <QWidget>

class QCheckBox;
class QFormLayout;
class QHBoxLayout;
class QLabel;
class QPlainTextEdit;

namespace trainyard::ui {

class DataSession;

// Asks for the rows to label and for the labels' names. It remembers the rows for each training file, and the names
// for each file of rows.
class LabelSetup : public QWidget {
    Q_OBJECT

public:
    explicit LabelSetup(const DataSession& session);

    // Offers what was last chosen for the session's data.
    void recall();
    void setPool(const std::filesystem::path& file, const Strings& assignments);
    // Keeps what is chosen now, to be offered for this training file.
    void rememberFor(const std::filesystem::path& trainingFile) const;
    LabelRequest request() const;

signals:
    void startWanted();

private:
    void choosePool();
    void chooseOutput();
    void refresh();

    const DataSession& m_session;
    std::filesystem::path m_pool;
    Strings m_assignments;
    std::filesystem::path m_output;
    QFormLayout* m_form;
    QLabel* m_about;
    QLabel* m_poolName;
    QLabel* m_namesTitle;
    QPlainTextEdit* m_names;
    QCheckBox* m_multiLabel;
    QLabel* m_outputName;
    QHBoxLayout* m_outputRow = nullptr;
    QWidget* m_choosePool = nullptr;
    QAction* m_start = nullptr;
};

// One on each line, without repeats. A single line may have commas between them.
Strings labelNamesIn(const QString& text);

}
