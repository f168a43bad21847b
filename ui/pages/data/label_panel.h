#pragma once

#include <QWidget>

#include <filesystem>

namespace trainyard::ui {

class DataSession;
class Navigator;

// The Label tab: the unlabelled rows that are most worth labelling, one at a time and one key each.
class LabelPanel : public QWidget {
    Q_OBJECT

public:
    LabelPanel(DataSession& session, Navigator& navigator);
};

}
