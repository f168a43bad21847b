#pragma once

#include "core/config/recipe.h"
#include "ui/common/field_words.h"
#include "ui/config/config_document.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;

namespace trainyard::ui {

// The editor of one field, with any error under it. Numbers are typed as text, so none is ever rounded.
class FieldRow : public QWidget {
    Q_OBJECT

public:
    FieldRow(const Field& field, ConfigDocument& document);

    const Field& field() const { return m_field; }
    // Takes in what has been typed. False if it is not valid, in which case it stays for the user to mend.
    bool commit();
    void showProblem(const Problem& problem);
    // Lists values to pick from, with the mouse or Alt+Down. Any other may still be typed, but for a metric.
    void offer(const QStringList& suggestions);
    // Has the same button and key call `pick`, which gives a value or nothing.
    using Picker = std::function<std::optional<QString>()>;
    void setPicker(Picker pick);
    // Shows what the recipe has chosen, for as long as the user leaves the field unset. Null for no choice, and
    // an empty value for one that is still to come.
    // With `sectionIsChosen`, the recipe turns on the section that the field is in.
    void showChoice(const RecipeChoice* choice, bool sectionIsChosen = false);

private:
    QWidget* makeEditor();
    QWidget* makeLineEdit(bool browses);
    void browse();
    std::optional<QString> pickSuggestion();
    void listChoices();
    void refresh();
    void showInList(const std::string& value);
    void showInLine(const std::string& value);
    QString typed() const;

    const Field& m_field;
    ConfigDocument& m_document;
    QLineEdit* m_line = nullptr;
    QComboBox* m_choice = nullptr;
    QCheckBox* m_check = nullptr;
    QLabel* m_error;
    QAction* m_pick = nullptr;
    Picker m_picker;
    QStringList m_suggestions;
    QString m_shown;
    std::optional<std::string> m_chosen;
    bool m_sectionIsChosen = false;
    bool m_refused = false;
};

}
