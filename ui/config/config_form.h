#pragma once

#include "ui/config/field_row.h"

#include <QScrollArea>

#include <set>

class QFormLayout;

namespace trainyard::ui {

// A row for every entry of the field table. It starts with the common ones and those that the user has set.
class ConfigForm : public QScrollArea {
    Q_OBJECT

public:
    explicit ConfigForm(ConfigDocument& document);

    void setShowsAll(bool all);
    // False, with the focus on it, if some field holds a value that is not valid.
    bool commit();
    // False if no field is to blame.
    bool showProblem(const Problem& problem);

private:
    void updateVisibility();
    void reveal(FieldRow* row);

    ConfigDocument& m_document;
    QFormLayout* m_layout;
    std::vector<FieldRow*> m_rows;
    std::map<std::string, QLabel*> m_headings;
    std::set<std::string> m_revealed;
    bool m_showsAll = false;
};

}
