#pragma once

#include "tests/support/user.h"

#include <QAbstractButton>
#include <QApplication>
#include <QPlainTextEdit>
#include <QTabBar>
#include <QTabWidget>

namespace trainyard::tests {

// A user of the Review and Label tabs. Keys go to whatever has the focus, as real ones do. `tab` is review or label.
class Labeller : public User {
public:
    using User::User;

    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) { QTest::keyClick(focused(), key, modifiers); }
    void typeKeys(const QString& keys) {
        for (const auto key : keys) QTest::keyClicks(focused(), key);
    }
    void clickDataTab(const QString& title) const {
        auto* bar = find<QTabWidget>("dataTabs").tabBar();
        for (int i = 0; i < bar->count(); ++i)
            if (bar->tabText(i).remove('&') == title)
                QTest::mouseClick(bar, Qt::LeftButton, {}, bar->tabRect(i).center());
    }
    // Takes the file in the file dialog, if one is given, and then the import view as it comes.
    void willImport(const std::filesystem::path& file = {}) {
        if (!file.empty()) willChoose(file);
        willDo([](QDialog& dialog) {
            auto* accept = dialog.findChild<QAbstractButton*>("importAccept");
            if (!QTest::qWaitFor([&] { return accept->isEnabled(); }, 60'000)) qFatal("The file could not be read");
            QTest::mouseClick(accept, Qt::LeftButton);
        });
    }

    bool shows(const QString& widget) const { return findIfAny<QWidget>(widget) && find<QWidget>(widget).isVisible(); }
    // Empty while there is none.
    std::string rowShown(const QString& tab) const {
        return shows(tab + "Text") ? find<QPlainTextEdit>(tab + "Text").toPlainText().toStdString() : "";
    }
    // Empty unless the label is listed with one.
    QString digitOf(const QString& tab, const std::string& label) const {
        for (int row = 0; row < std::min(rows(tab + "Choices"), 10); ++row)
            if (cell(tab + "Choices", row, "Label").section(" (", 0, 0).endsWith(label.c_str()))
                return cell(tab + "Choices", row, "Key");
        return {};
    }
    // By its digit, or else by its name. Returns whether one key did it.
    bool chooseLabel(const QString& tab, const std::string& label) {
        const auto digit = digitOf(tab, label);
        typeKeys(digit.isEmpty() ? QString::fromStdString(label) + '\r' : digit);
        return !digit.isEmpty();
    }

private:
    // With no window manager, nothing gives the focus back after a dialog.
    QWidget* focused() {
        window.activateWindow();
        if (!QTest::qWaitForWindowActive(&window) || !QApplication::focusWidget()) qFatal("Nothing has the focus");
        return QApplication::focusWidget();
    }
};

}
