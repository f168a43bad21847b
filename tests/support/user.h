#pragma once

#include "ui/common/data_table.h"
#include "ui/main_window.h"
#include "ui/plots/curve_plot.h"

#include <QDialog>
#include <QTest>

#define EVENTUALLY(condition)                                                                                          \
    QVERIFY2(QTest::qWaitFor([&] { return static_cast<bool>(condition); }, 60'000), #condition)

namespace trainyard::tests {

// The real window, worked with clicks and keys, with every item model under QAbstractItemModelTester.
class User {
public:
    // Waits until `target` has opened.
    explicit User(const std::filesystem::path& target = {});

    // The one that is showing, if several have this name. Null if there is none: a task's widgets come with its data.
    template <typename Widget>
    Widget* findIfAny(const QString& name) const {
        const auto found = window.findChildren<Widget*>(name);
        const auto showing = std::ranges::find_if(found, &QWidget::isVisible);
        return showing == found.end() ? found.value(0) : *showing;
    }

    template <typename Widget>
    Widget& find(const QString& name) const {
        auto* found = findIfAny<Widget>(name);
        if (!found) qFatal("There is no %s", qPrintable(name));
        return *found;
    }

    bool isOn(const QString& page) const { return find<QWidget>(page + "Page").isVisible(); }
    bool isTraining() const { return find<QWidget>("trainingBar").isVisible(); }
    // Whether the Training page says so, with this window's trainer at rest.
    bool sees(const QString& status) const { return text("status") == status && !isTraining(); }
    // Empty if there is no such label.
    QString text(const QString& label) const;
    QString banner(const QString& name = "banner") const;
    // -1 if there is no such table.
    int rows(const QString& table) const;
    // Empty if there is no such table, row or column.
    QString cell(const QString& table, int row, const QString& column) const;
    // An empty one if the metric is not showing.
    Chart chart(const std::string& metric, const QString& dashboard = "runCurves") const;
    std::int64_t stepsDrawn() const;

    void click(const QString& name) const { QTest::mouseClick(&find<QWidget>(name), Qt::LeftButton); }
    void goTo(const QString& page) const { click(page + "PageButton"); }
    void trigger(const QString& action) const { window.findChild<QAction*>(action)->trigger(); }
    void openTab(const QString& tabs, const QString& title) const;
    void type(const QString& name, const QString& keys) const;
    void selectRow(const QString& table, int row, Qt::KeyboardModifiers modifiers = {}) const;

    // These deal with the next modal dialogs, in order.
    void willDo(std::function<void(QDialog&)> act);
    void willAnswer(const QString& verb);
    void willChoose(const std::filesystem::path& file);
    // `form` is the name of its button in the export dialog.
    void willExportAs(const QString& form, const std::filesystem::path& target);

    ui::MainWindow window;
    QString question;  // the last that was answered

private:
    void testNewModels() const;
    void serveDialog();

    QList<std::function<void(QDialog&)>> m_plans;
};

}
