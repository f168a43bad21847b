#pragma once

#include <QWidget>

class QLabel;
class QTabWidget;

namespace trainyard {
enum class RowSource;
}

namespace trainyard::ui {

class DataSession;
class Exporter;
class LabelPanel;
class Navigator;
class Notifier;
class ReviewPanel;
class RowsPanel;
class TrainController;

// The data of the open configuration: its rows, the review of their labels, and labelling more.
class DataPage : public QWidget {
    Q_OBJECT

public:
    struct Services {
        DataSession& session;
        TrainController& trainer;
        Exporter& exporter;
        Navigator& navigator;
        Notifier& notifier;
    };

    explicit DataPage(const Services& services);

    // The rows that repeat, contradict or leak into others.
    void showDuplicates();
    // It also starts the audit.
    void showReview();
    void showLabel();
    LabelPanel& labelPanel() const { return *m_label; }

    QList<QAction*> editActions() const { return {m_undo, m_redo, m_rename, m_list}; }

protected:
    bool event(QEvent* event) override;

private:
    void makeActions();
    void showTab(QWidget* tab);
    void refresh();
    void refreshActions();
    QString summary() const;
    void exportCopy(RowSource source);

    Services m_services;
    QLabel* m_title;
    QLabel* m_summary;
    QTabWidget* m_tabs;
    RowsPanel* m_rows;
    ReviewPanel* m_review;
    LabelPanel* m_label;
    QAction* m_undo = nullptr;
    QAction* m_redo = nullptr;
    QAction* m_rename = nullptr;
    QAction* m_list = nullptr;
    QAction* m_copyTraining = nullptr;
    QAction* m_copyValidation = nullptr;
    QAction* m_copyTest = nullptr;
    QAction* m_train = nullptr;
};

}
