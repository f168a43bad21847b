#pragma once

#include "ui/checkpoints/checkpoint_model.h"
#include "ui/common/background.h"

#include <QSortFilterProxyModel>
#include <QWidget>

class QLabel;
class QPushButton;
class QTableView;

namespace trainyard::ui {

// The table of a run's checkpoints, and what can be done with one.
class CheckpointPanel : public QWidget {
    Q_OBJECT

public:
    CheckpointPanel();

    // A run, a plain folder of checkpoints, or nothing.
    void setFolder(const std::filesystem::path& folder);
    void refresh();

signals:
    void loadRequested(const std::filesystem::path& checkpoint);
    void failed(const trainyard::Problem& problem);
    void warned(const QString& text);

private:
    void makeTable();
    void showListing(const Checkpoints& listed);
    const CheckpointInfo* selected() const;
    void load();
    void confirmDelete();
    void exportModel();

    std::filesystem::path m_folder;
    CheckpointModel m_model;
    QSortFilterProxyModel m_sorted;
    QTableView* m_table;
    QLabel* m_empty;
    QList<QPushButton*> m_buttons;
    Strings m_problems;
    Background m_background;
};

}
