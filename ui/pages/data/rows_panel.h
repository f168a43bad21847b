#pragma once

#include "core/curation/row_query.h"
#include "ui/pages/data/row_actions.h"
#include "ui/pages/data/rows_model.h"

#include <QWidget>

class QLabel;
class QPlainTextEdit;
class QStackedWidget;

namespace trainyard::ui {

class JobPrompt;
class MapPanel;
class Navigator;
class RowsFilterBar;
class RowsTable;

// The Rows tab: every row in a table that can be searched, beside their map. All that takes time for every row happens
// in the background, and only while it is showing.
class RowsPanel : public QWidget {
    Q_OBJECT

public:
    RowsPanel(const RowActions::Services& services, Navigator& navigator);

    void showOnly(RowKind kind);

protected:
    void showEvent(QShowEvent* event) override;

private:
    // Why the rows are looked for again decides where the table is afterwards.
    enum class Cause { Filter, Correction };
    struct Search;
    struct Answer;

    static Answer carryOut(const Search& search, const Watcher& watcher);

    void makeActions(Navigator& navigator);
    void makeLayout();
    void connectParts();
    void forgetRows();
    void listRows();
    void search(Cause cause);
    void present(const Answer& answer, Cause cause);
    void clearFilters();
    void setRegion(std::shared_ptr<const std::vector<std::size_t>> rows);
    void pickRow(std::size_t row);
    void showState();
    void showCount();
    void showCurrentRow();

    DataSession& m_session;
    RowsModel* m_model;
    RowsFilterBar* m_filters;
    RowsTable* m_table;
    RowActions* m_rowActions;
    QPlainTextEdit* m_detail;
    MapPanel* m_map;
    QLabel* m_count;
    QStackedWidget* m_stack;
    JobPrompt* m_prompt;
    JobPrompt* m_noMatch;
    QWidget* m_body;
    QAction* m_open = nullptr;
    QAction* m_read = nullptr;
    QAction* m_stop = nullptr;
    QAction* m_mend = nullptr;
    QAction* m_clear = nullptr;
    QAction* m_dropDuplicates = nullptr;

    std::shared_ptr<const RowList> m_list;
    std::shared_ptr<const std::vector<std::size_t>> m_region;  // the rows picked on the map; null for all
    std::optional<std::size_t> m_wantedRow;                    // to select once it is listed
    bool m_listIsOutdated = false;
    Background m_listing;
    Background m_searching;
};

}
