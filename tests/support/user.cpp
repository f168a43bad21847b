#include "tests/support/user.h"

#include "ui/common/banner.h"
#include "ui/pages/shared/dashboard.h"

#include <QAbstractButton>
#include <QAbstractItemModelTester>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QTabWidget>

namespace trainyard::tests {

User::User(const std::filesystem::path& target) {
    testNewModels();
    auto* timer = new QTimer(&window);
    QObject::connect(timer, &QTimer::timeout, &window, [this] {
        testNewModels();
        serveDialog();
    });
    timer->start(10);
    window.resize(1280, 690);
    window.show();
    window.activateWindow();
    window.open(target);
    if (!target.empty() && !QTest::qWaitFor([&] { return !isOn("start"); }, 60'000))
        qFatal("It did not open: %s", qPrintable(banner()));
}

QString User::text(const QString& label) const {
    const auto* found = findIfAny<QLabel>(label);
    return found ? found->text() : QString();
}

int User::rows(const QString& table) const {
    const auto* found = findIfAny<QTableView>(table);
    return found ? found->model()->rowCount() : -1;
}

QString User::banner(const QString& name) const { return find<ui::Banner>(name).text(); }

QString User::cell(const QString& table, int row, const QString& column) const {
    if (rows(table) < 0) return {};
    const auto& model = *find<QTableView>(table).model();
    for (int i = 0; i < model.columnCount(); ++i)
        if (model.headerData(i, Qt::Horizontal) == column) return model.index(row, i).data().toString();
    return {};
}

Chart User::chart(const std::string& metric, const QString& dashboard) const {
    const auto* plot = find<ui::Dashboard>(dashboard).plotOf(metric);
    return plot ? plot->chart() : Chart();
}

std::int64_t User::stepsDrawn() const {
    const auto traces = chart("loss").traces;
    return traces.empty() ? 0 : static_cast<std::int64_t>(traces.front().series->values.size());
}

void User::openTab(const QString& tabs, const QString& title) const {
    auto& widget = find<QTabWidget>(tabs);
    for (int i = 0; i < widget.count(); ++i) {
        if (widget.tabText(i).remove('&') != title) continue;
        widget.setCurrentIndex(i);
        return;
    }
    qFatal("There is no tab %s", qPrintable(title));
}

void User::type(const QString& name, const QString& keys) const {
    auto& edit = find<QLineEdit>(name);
    edit.setFocus();
    edit.selectAll();
    QTest::keyClicks(&edit, keys);
}

void User::selectRow(const QString& table, int row, Qt::KeyboardModifiers modifiers) const {
    auto& view = find<QTableView>(table);
    const auto index = view.model()->index(row, 0);
    view.scrollTo(index);
    QTest::mouseClick(view.viewport(), Qt::LeftButton, modifiers, view.visualRect(index).center());
}

void User::willDo(std::function<void(QDialog&)> act) { m_plans << std::move(act); }

void User::willAnswer(const QString& verb) {
    willDo([this, verb](QDialog& dialog) {
        const auto& box = dynamic_cast<QMessageBox&>(dialog);
        question = box.text();
        for (auto* button : box.buttons())
            if (button->text().remove('&') == verb) QTest::mouseClick(button, Qt::LeftButton);
    });
}

void User::willExportAs(const QString& form, const std::filesystem::path& target) {
    willDo([form](QDialog& dialog) {
        dialog.findChild<QAbstractButton*>(form)->click();
        QTest::keyClick(&dialog, Qt::Key_Return);
    });
    willChoose(target);
}

void User::willChoose(const std::filesystem::path& file) {
    willDo([file](QDialog& dialog) {
        auto* name = dialog.findChild<QLineEdit*>("fileNameEdit");
        name->setText(file.c_str());
        QTest::keyClick(name, Qt::Key_Return);
    });
}

void User::testNewModels() const {
    for (auto* view : window.findChildren<QTableView*>()) {
        if (view->findChild<QAbstractItemModelTester*>()) continue;
        new QAbstractItemModelTester(view->model(), view);
        if (auto* table = qobject_cast<ui::DataTable*>(view)) new QAbstractItemModelTester(&table->source(), view);
    }
}

void User::serveDialog() {
    auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
    if (!dialog || !dialog->parentWidget() || dialog->parentWidget()->window() != &window) return;
    if (m_plans.isEmpty()) qFatal("A dialog was not expected, or did not close: %s", qPrintable(dialog->windowTitle()));
    m_plans.takeFirst()(*dialog);
}

}
