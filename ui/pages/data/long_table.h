#pragma once

#include <QTableView>

#include <vector>

namespace trainyard::ui {

// Looks like a DataTable, but does nothing that takes time for every row, so it stays smooth at millions. Its owner
// sorts and filters.
class LongTable : public QTableView {
    Q_OBJECT

public:
    LongTable(const char* name, const QString& title, QAbstractItemModel& model);

    // Ascending.
    std::vector<std::size_t> selectedPlaces() const;
    std::size_t selectedCount() const;
    void selectPlace(int place, int column = 0);
    void keyboardSearch(const QString& text) override;

signals:
    void picked();
    // Qt would look for it in every row.
    void typed(const QString& text);
    void resized();

protected:
    void resizeEvent(QResizeEvent* event) override;
};

}
