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
    // The task that the data was found to be for. While `task` is auto, the form offers that task's settings.
    // It shows the keys in `alsoCommon` with the common ones.
    void setFoundTask(const std::string& task, const Strings& alsoCommon);
    // The configuration with that task in place of auto.
    Config withFoundTask() const;
    void focusFirstRow() { m_rows.front()->setFocus(); }
    // Shows the row of this key, even if it is not a common one, and puts the focus on it. False if there is none.
    bool showField(const std::string& key);
    // Scrolls to the section of this key, and puts the focus on the key.
    void showSection(const std::string& key);
    // False, with the focus on it, if some field holds a value that is not valid.
    bool commit();
    // Shows the problem beside its field, if it has one, without moving the focus.
    void showProblem(const Problem& problem);
    void setPicker(const std::string& key, FieldRow::Picker pick);
    // These two list the values of every setting that names a metric, or a column.
    void offerMetrics(const QStringList& metrics);
    void offerColumns(const QStringList& columns);
    // With `moreToCome`, the auto recipe has yet to see the model.
    void showChoices(const RecipeChoices& choices, bool moreToCome);

signals:
    void helpWanted(const QString& text);
    void revealed();

private:
    void updateVisibility();
    void reveal(FieldRow* row);
    FieldRow* rowFor(const std::string& key) const;

    ConfigDocument& m_document;
    QFormLayout* m_layout;
    std::vector<FieldRow*> m_rows;
    std::map<std::string, QLabel*> m_headings;
    std::set<std::string> m_revealed;
    std::string m_foundTask;
    Strings m_alsoCommon;
    bool m_showsAll = false;
};

}
