#pragma once

#include "core/base/strings.h"
#include "ui/services/background.h"

#include <QWidget>

class QLabel;
class QStackedWidget;

namespace trainyard {
struct Correction;
}

namespace trainyard::ui {

class Banner;
class DataSession;
class JobPrompt;
class LabelChooser;
class Navigator;
class ReviewTable;
class RowCard;
struct ReviewItem;

// The Review tab: the training rows whose labels are most likely wrong, to be put right one key at a time.
class ReviewPanel : public QWidget {
    Q_OBJECT

public:
    ReviewPanel(DataSession& session, Navigator& navigator);

    // Audits the rows once they are loaded, unless their list is already here.
    void start();

protected:
    void showEvent(QShowEvent* event) override;

private:
    void makeActions();
    QWidget* makeWorkArea();
    void audit();
    void dropList();
    void takeCorrections();
    void refresh();
    void showPrompt();
    void showStatus();
    void showCurrent();
    QStringList factsOf(const ReviewItem& item) const;
    void answer(const Strings& labels);
    void decide(const Correction& correction, const QString& title);
    void renameLabels();

    DataSession& m_session;
    Navigator& m_navigator;
    bool m_wanted = false;  // the audit starts as soon as it can
    bool m_auditing = false;
    std::optional<Problem> m_problem;
    Strings m_unsavedLabels;  // given to rows since the last save, so the data may not have them yet
    QStackedWidget* m_views;
    JobPrompt* m_prompt;
    QWidget* m_workArea = nullptr;
    Banner* m_banner;
    QLabel* m_status;
    ReviewTable* m_table;
    RowCard* m_card;
    LabelChooser* m_chooser;
    QAction* m_open = nullptr;
    QAction* m_read = nullptr;
    QAction* m_audit = nullptr;
    QAction* m_auditAgain = nullptr;
    QAction* m_stop = nullptr;
    QAction* m_accept = nullptr;
    QAction* m_keep = nullptr;
    QAction* m_drop = nullptr;
    QAction* m_rename = nullptr;
    QWidget* m_renameButton = nullptr;
    Background m_background;
};

}
