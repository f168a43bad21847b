#pragma once

#include "ui/common/data_table.h"
#include "ui/tasks/entities/highlighted_text.h"

namespace trainyard::ui {

// `whole` is for the tooltip.
Cell highlightedCell(const HighlightedText& highlighted, std::string_view whole);

// A table of row numbers whose first columns hold highlighted cells. Only the rows in view are laid out and measured.
class HighlightTable final : public TableOf<std::size_t> {
public:
    HighlightTable(const char* name, const QString& title, int highlightedColumns);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void fitVisibleRows();

    bool m_fitIsPending = false;
};

}
