#pragma once

#include <QWidget>

namespace trainyard::ui {

class DataSession;
class Navigator;

// The Review tab: the training rows whose labels are most likely wrong, to be put right one key at a time.
class ReviewPanel : public QWidget {
    Q_OBJECT

public:
    ReviewPanel(DataSession& session, Navigator& navigator);

    // Audits the rows once they are loaded, unless their list is already here.
    void start();
};

}
