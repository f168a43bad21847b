#pragma once

#include "ui/pages/data/label_queue.h"

#include <QWidget>

class QStackedWidget;

namespace trainyard::ui {

class Banner;
class DataSession;
class JobPrompt;
class LabelSetup;
class LabelView;
class Navigator;

// The Label tab: the unlabelled rows that are most worth labelling, one at a time and one key each. They are added to
// the open data as corrections or, if no data is open, make a new file to train on.
class LabelPanel : public QWidget {
    Q_OBJECT

public:
    LabelPanel(DataSession& session, Navigator& navigator);

    // Offers to label this file's rows. `assignments` say how it is read, as --set takes them.
    void offerFile(const std::filesystem::path& file, const Strings& assignments);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void makeActions();
    void start();
    void stop();
    void refresh();
    QWidget* viewForState();
    void answer(const Strings& labels);
    void undo();
    void takeCorrections();
    void saveFile(const std::function<void()>& then = [] {});
    void trainOnFile();

    DataSession& m_session;
    Navigator& m_navigator;
    LabelQueue m_queue;
    LabelRequest m_request;     // that the queue was started with
    bool m_isOutdated = false;  // other corrections than its own have been made since
    Banner* m_banner;
    QStackedWidget* m_views;
    JobPrompt* m_prompt;
    LabelSetup* m_setup;
    LabelView* m_view = nullptr;
    QAction* m_read = nullptr;
    QAction* m_stop = nullptr;
    QAction* m_change = nullptr;
    QAction* m_train = nullptr;
    Background m_saving;  // never cancelled, since no label may be lost
};

}
