#pragma once

#include "core/base/strings.h"
#include "ui/common/data_table.h"

#include <QWidget>

#include <map>
#include <set>

class QKeyEvent;
class QLineEdit;

namespace trainyard::ui {

// Picks a row's label by keyboard. A digit takes one of the first labels, typing finds any other or names a new one,
// and Return takes the one that is selected. With several labels a row, those keys tick, and Return takes the ticked.
class LabelChooser : public QWidget {
    Q_OBJECT

public:
    struct Choice {
        std::string name;
        std::optional<double> probability;
        QString note;  // such as "its label now"
    };
    struct Offer {
        std::vector<Choice> choices;  // every label, in the order of the data's labels
        Strings suggested;
        bool multiLabel = false;
        bool isScore = false;  // the choices are numbers, and digits type another
    };

    // Each label, with its probability if it is among the likeliest.
    static std::vector<Choice> choicesOf(const Strings& names, const std::map<std::string, double>& probabilities);

    // `name` starts the object names of its widgets.
    explicit LabelChooser(const QString& name);

    // Drops what was typed. With no choices, keys do nothing.
    void offer(Offer offer);
    // Does what Return does.
    void accept() { pressReturn(false); }
    // The action's key then works while the chooser has the focus and nothing is typed.
    void addKey(QAction* action);
    // While nothing is typed, the up, down and page keys go to this view and not to the labels.
    void steer(QWidget* view) { m_steered = view; }

signals:
    void chosen(const trainyard::Strings& labels);
    // The Undo key was pressed with nothing typed.
    void undoWanted();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct Entry {
        Choice choice;
        QString key;
        bool isNew = false;
    };

    std::vector<Entry> keyedEntries() const;
    std::vector<Entry> entriesFound() const;
    std::vector<Entry> numberTyped() const;
    QString typedName() const;
    void showEntries();
    void showHint();
    bool leavesToShortcut(const QKeyEvent& key) const;
    bool press(QKeyEvent& key);
    void pressReturn(bool withShift);
    void take(const Entry& entry);

    Offer m_offer;
    std::vector<Entry> m_entries;
    std::set<std::string> m_ticked;
    QLineEdit* m_search;
    TableOf<Entry>* m_list;
    QWidget* m_steered = nullptr;
};

}
