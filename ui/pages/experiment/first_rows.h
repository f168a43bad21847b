#pragma once

#include "core/config/config.h"
#include "core/data/table.h"
#include "ui/common/data_table.h"

namespace trainyard::ui {

// The start of the training file. The texts come first and get the room: long ones wrap, over up to four lines.
class FirstRows : public DataTable {
    Q_OBJECT

public:
    FirstRows();

    // `settings` say which column has which role.
    void present(const Table& rows, const DataConfig& settings);

protected:
    void adjustWidths(QList<int>& widths) override;

private:
    std::map<int, int> m_usualWidths;  // of most cells in each column of texts, in pixels
    QList<int> m_labelColumns;
};

}
