#pragma once

#include "core/predict/prediction_table.h"
#include "ui/common/data_table.h"

namespace trainyard::ui {

// The first rows of a file of predictions, with the cells that it will have.
class PredictionPreview final : public DataTable {
    Q_OBJECT

public:
    struct Contents {
        PredictionTable table;
        std::vector<Strings> rows;
        std::int64_t unsureRows = 0;
    };

    // Call it off the GUI thread, since a row may have thousands of cells.
    static std::shared_ptr<const Contents> contentsOf(PredictionTable table, const std::vector<PredictedRows>& parts);

    PredictionPreview();

    void present(const std::shared_ptr<const Contents>& contents);
    void showNothing(const QString& reason);
};

}
