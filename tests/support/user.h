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

    // The one that is showing, if several have this name.
    template <typename Widget>
    Widget& find(const QString& name) const {
        const auto found = window.findChildren<Widget*>(name);
        if (found.isEmpty()) qFatal("There is no %s", qPrintable(name));
        const auto showing = std::ranges::find_if(found, &QWidget::isVisible);
        return **(showing == found.end() ? found.begin() : showing);
    }

    bool isOn(const QString& page) const { return find<QWidget>(page + "Page").isVisible(); }
    bool isTraining() const { return find<QWidget>("trainingBar").isVisible(); }
    // Whether the Run page says so, with this window's trainer at rest.
    bool sees(const QString& status) const { return text("status") == status && !isTraining(); }
    QString text(const QString& label) const;
    QString banner(const QString& name = "banner") const;
    int rows(const QString& table) const { return find<QTableView>(table).model()->rowCount(); }
    // Empty if there is no such row or column.
    QString cell(const QString& table, int row, const QString& column) const;
    // An empty one if the metric is not showing.
    Chart chart(const std::string& metric, const QString& dashboard = "runCurves") const;
    std::int64_t stepsDrawn() const;

    void click(const QString& name) const { QTest::mouseClick(&find<QWidget>(name), Qt::LeftButton); }
    void goTo(const QString& page) const { click(page + "PageButton"); }
    void trigger(const QString& action) const { window.findChild<QAction*>(action)->trigger(); }
    void type(const QString& name, const QString& keys) const;
    void selectRow(const QString& table, int row, Qt::KeyboardModifiers modifiers = {}) const;

    // These deal with the next modal dialogs, in order.
    void willDo(std::function<void(QDialog&)> act);
    void willAnswer(const QString& verb);
    void willChoose(const std::filesystem::path& file);

    ui::MainWindow window;
    QString question;  // the last that was answered

private:
    void serveDialog();

    QList<std::function<void(QDialog&)>> m_plans;
};

}
