#pragma once

#include "core/compare/paired_comparison.h"
#include "ui/common/data_table.h"
#include "ui/services/background.h"

class QComboBox;

namespace trainyard::ui {

class Banner;
class Exporter;

// Whether one run is really better than another, and the rows on which they differ. It scores them only while it shows.
class ComparisonPanel : public QWidget {
    Q_OBJECT

public:
    struct Side {
        std::filesystem::path run;
        std::string name;
        std::string checkpoint;  // its best one. Empty if it has none yet

        bool operator==(const Side&) const = default;
    };

    // `choose` is offered while there are not two runs to compare.
    ComparisonPanel(Exporter& exporter, QAction* choose);

    // The earlier run first. With any other number than two, it says what to select.
    void present(std::vector<Side> sides);
    void setColours(std::map<std::filesystem::path, int> colours);

protected:
    void showEvent(QShowEvent* event) override;

private:
    enum class RowChoice { HeldOut, Validation, Test, File };

    QLayout* makeControls();
    void chooseRows();
    void restart();
    void startIfWanted();
    void stop();
    void showResult();
    void showScores();
    void showChanges();
    void showState(const QString& status);
    void exportChanges();

    Exporter& m_exporter;
    std::vector<Side> m_sides;
    std::map<std::filesystem::path, int> m_colours;
    RowChoice m_choice = RowChoice::HeldOut;
    std::filesystem::path m_file;
    bool m_started = false;
    bool m_working = false;
    std::shared_ptr<const PairedComparison> m_result;
    QComboBox* m_rows;
    QLabel* m_verdict;
    QLabel* m_notes;
    QLabel* m_summary;
    QLabel* m_status;
    Banner* m_banner;
    TableOf<ScoreDifference>* m_scores;
    TableOf<const ChangedRow*>* m_changes;
    QWidget* m_controls;
    QWidget* m_body = nullptr;
    QWidget* m_waiting;
    QToolButton* m_chooseButton;
    QToolButton* m_stopButton = nullptr;
    QToolButton* m_againButton = nullptr;
    QAction* m_export = nullptr;
    Background m_background;
};

}
