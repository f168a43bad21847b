#pragma once

#include "core/data/readers/workbook_package.h"

namespace trainyard {

// Gives a workbook's cells the text that they would have in a CSV file.
class WorkbookCells {
public:
    // `workbookPart` is the part that lists the sheets.
    WorkbookCells(WorkbookPackage& package, const std::string& workbookPart, bool keepsIds);

    // Empty if it refers to a shared text that is not there.
    std::optional<std::string> textOf(pugi::xml_node cell) const;

private:
    void readStyles(pugi::xml_node styles);
    std::string idText(pugi::xml_node cell, double number, std::size_t style) const;
    std::string numberText(pugi::xml_node cell, double number) const;

    Strings m_sharedTexts;
    std::vector<bool> m_styleIsDate;
    std::vector<std::size_t> m_styleDigits;  // how many a whole number is padded to with zeros
    bool m_keepsIds;
    bool m_countsFrom1904 = false;
};

}
