#pragma once

#include "core/tasks/file_view.h"
#include "ui/common/table_model.h"

#include <QTableView>

class QComboBox;

namespace trainyard::ui {

// A file's first rows, with a list of roles above each column.
class ImportTable : public QTableView {
    Q_OBJECT

public:
    // Among the roles, beside the keys of settings and the empty one.
    static constexpr const char* leftOut = "left out";

    ImportTable();

    // With `keepsOthers`, a column with no role is kept unless it is left out.
    void present(std::shared_ptr<const FileView> view, bool keepsOthers);
    // One for each column.
    void showRoles(const Strings& roles);
    // Such as "Label: mood", since a wide table has not all its lists in sight.
    QStringList describeRoles() const;
    // On the list of the column that has this role, or else of the first that has none.
    void focusOnRole(const std::string& key);

signals:
    void rolePicked(std::size_t column, const std::string& role);

protected:
    void updateGeometries() override;
    void scrollContentsBy(int dx, int dy) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void makeLists();
    void fitColumns();
    void placeLists();
    bool isUnused(int column) const;

    TableModel m_model;
    std::shared_ptr<const FileView> m_view;
    Strings m_roles;
    QWidget* m_strip;
    std::vector<QComboBox*> m_lists;
    bool m_keepsOthers = false;
    bool m_placesLists = false;
};

}
