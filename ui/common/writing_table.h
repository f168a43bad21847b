#pragma once

#include "core/metrics/text_overlap.h"
#include "ui/common/data_table.h"

namespace trainyard::ui {

// What a model wrote, between its source and the reference that it came nearest to.
class WritingTable : public TableOf<Writing> {
public:
    WritingTable(const char* name, const QString& title);

    void present(std::vector<Writing> writings);
};

}
