#pragma once

#include "core/curation/row_map.h"
#include "ui/pages/data/map_plot.h"
#include "ui/pages/data/rows_model.h"

namespace trainyard::ui {

// A map, with the rows that its numbers are of.
struct RowsMap {
    std::shared_ptr<const CorrectedRows> rows;
    std::vector<MapPoint> points;
};

struct ColouredMap {
    MapPicture picture;
    std::vector<std::size_t> rows;  // each point's, as the found rows number them
};

// Colours the points by their label or score as it is now, and leaves out the dropped rows.
ColouredMap colouredMapOf(const RowsMap& map, const FoundRows& found);

}
