#pragma once

#include "core/store/repeats.h"
#include "ui/common/data_table.h"
#include "ui/services/background.h"

namespace trainyard::ui {

// The mean and the spread of the runs that differ only in their seed or fold.
class RepeatsTable : public TableOf<Repeats> {
    Q_OBJECT

public:
    explicit RepeatsTable(const char* name);

    // It groups them in the background.
    void present(std::shared_ptr<const Runs> runs);

signals:
    void presented(bool hasRows);
    // The user has activated a row. These are its runs' folders.
    void runsWanted(const QStringList& runs);

private:
    Background m_background;
};

}
