// The file dialogs, among names that are not UTF-8.
#include "core/base/files.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/user.h"
#include "ui/common/path_browser.h"
#include "ui/common/text.h"

#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMessageBox>
#include <QPushButton>
#include <QTimer>
#include <QToolButton>

namespace trainyard::tests {
namespace {

QStringList browsedNames(const QDialog& browser) {
    QStringList names;
    for (const auto* item : browser.findChild<QListWidget*>("browsedEntries")->findItems("", Qt::MatchContains))
        names << item->text();
    return names;
}

void selectBrowsed(QDialog& browser, const QString& name) {
    auto* list = browser.findChild<QListWidget*>("browsedEntries");
    list->setCurrentItem(list->findItems(name, Qt::MatchExactly).at(0));
}

void openBrowsed(QDialog& browser, const QString& name) {
    selectBrowsed(browser, name);
    auto* list = browser.findChild<QListWidget*>("browsedEntries");
    list->setFocus();
    QVERIFY(QTest::qWaitForWindowActive(&browser));
    QTest::keyClick(list, Qt::Key_Return);
}

void enterBrowsed(QDialog& browser, const QString& name) {
    auto* line = browser.findChild<QLineEdit*>("browsedName");
    line->setText(name);
    QTest::keyClick(line, Qt::Key_Return);
}

QPushButton& showAllButton(const QDialog& dialog) { return *dialog.findChild<QPushButton*>("showAllNames"); }

}

class PathQuestionTest : public QObject {
    Q_OBJECT

    using Kind = ui::PathQuestion::Kind;

private slots:
    void theUsualDialogSaysWhereItOmitsNames() {
        const Sandbox sandbox;
        for (const auto* name : {"Übung.csv", ".hidden\xe9", "other\xe9.png"})
            sandbox.write(std::string("plain/") + name, "");
        sandbox.write("old/caf\xe9.csv", "");
        User user;
        user.willDo([&](QDialog& dialog) {
            const auto closes = qScopeGuard([&] { dialog.reject(); });
            QVERIFY(!showAllButton(dialog).isVisible());
            dynamic_cast<QFileDialog&>(dialog).setDirectory(ui::toQt(sandbox / "old"));
            EVENTUALLY(showAllButton(dialog).isVisible());
            dialog.findChild<QToolButton*>("backButton")->click();
            EVENTUALLY(!showAllButton(dialog).isVisible());
        });
        QVERIFY(ui::askForPath(&user.window, {.folder = sandbox / "plain", .filters = {"CSV (*.csv)"}}).empty());
    }

    void dataIsOpenedThroughTheBrowser() {
        const Sandbox sandbox;
        sandbox.configFile();
        sandbox.write("old/caf\xe9/caf\xe8.CSV", readFile(sandbox / "train.csv"));
        sandbox.write("old/caf\xe9/caf\xe9.csv", readFile(sandbox / "valid.csv"));
        for (const auto* other : {"Zoo/a", "picture.png", ".hidden.csv"})
            sandbox.write("old/caf\xe9/" + std::string(other), "");
        User user;
        user.willDo([&](QDialog& dialog) {
            dynamic_cast<QFileDialog&>(dialog).setDirectory(ui::toQt(sandbox / "old"));
            EVENTUALLY(showAllButton(dialog).isVisible());
            showAllButton(dialog).click();
        });
        QStringList listed;
        user.willDo([&](QDialog& browser) {
            openBrowsed(browser, "caf\\xE9");
            listed = browsedNames(browser);
            openBrowsed(browser, "caf\\xE8.CSV");
        });
        user.click("openData");
        QCOMPARE(listed, QStringList({"Zoo", "caf\\xE8.CSV", "caf\\xE9.csv"}));
        EVENTUALLY(user.rows("firstRows") > 0);
        QCOMPARE(user.cell("firstRows", 0, "Text: text"), "the slow road wheels number 0");

        // The next dialog starts in that folder, which only the browser can show.
        user.willDo([&](QDialog& browser) {
            browser.findChild<QComboBox*>()->setCurrentIndex(1);
            listed = browsedNames(browser);
            browser.reject();
        });
        QVERIFY(ui::askForPath(&user.window, {.filters = {"YAML (*.yaml)", "Pictures (*.png)"}}).empty());
        QCOMPARE(listed, QStringList({"Zoo", "picture.png"}));
    }

    void aFolderIsChosenWhetherSelectedOrEntered() {
        const Sandbox sandbox;
        const auto runs = sandbox.write("caf\xe9/runs\xff/file", "").parent_path();
        User user;
        user.willDo([](QDialog& browser) {
            selectBrowsed(browser, "runs\\xFF");
            browser.accept();
        });
        QCOMPARE(ui::askForFolder(&user.window, "Runs", runs.parent_path()), runs);
        QStringList listed{"none yet"};
        user.willDo([&](QDialog& browser) {
            listed = browsedNames(browser);
            browser.findChild<QToolButton*>("parentFolderButton")->click();
            browser.accept();
        });
        QCOMPARE(ui::askForFolder(&user.window, "Runs", runs / "gone"), runs.parent_path());
        QVERIFY(listed.isEmpty());
    }

    void whatIsNotThereIsNamed() {
        const Sandbox sandbox;
        const auto folder = sandbox.write("caf\xe9/file", "").parent_path();
        User user;
        for (const auto& [kind, fault] :
             {std::pair{Kind::File, "no file"}, {Kind::Folder, "no folder"}, {Kind::NewFile, "no folder"}}) {
            QString shown;
            user.willDo([&](QDialog& browser) {
                enterBrowsed(browser, "<b>gone/rows.csv");
                const auto* label = browser.findChild<QLabel*>("browsingFault");
                if (label->textFormat() == Qt::PlainText) shown = label->text();
                browser.reject();
            });
            QVERIFY(ui::askForPath(&user.window, {.kind = kind, .folder = folder}).empty());
            VERIFY_HAS(shown, fault);
            VERIFY_HAS(shown, "caf\\xE9/<b>gone");
        }
    }

    void aNameMayBeTypedAsItIsListed() {
        const Sandbox sandbox;
        User user;
        for (const auto& [name, typed] : {std::pair{"M\xe4rz.csv", "M\\xE4rz.csv"}, {"~", "~"}}) {
            const auto file = sandbox.write(std::string("caf\xe9/") + name, "");
            user.willDo([&](QDialog& browser) { enterBrowsed(browser, typed); });
            QCOMPARE(ui::askForPath(&user.window, {.folder = file.parent_path()}), file);
        }
    }

    void theBrowserGoesOnWithTheTypedNameAndTheFilter() {
        const Sandbox sandbox;
        sandbox.write("old/caf\xe9/file", "");
        User user;
        user.willDo([](QDialog& dialog) {
            dialog.findChild<QLineEdit*>("fileNameEdit")->setText("typed");
            dynamic_cast<QFileDialog&>(dialog).selectNameFilter("PDF (*.pdf)");
            showAllButton(dialog).click();
        });
        user.willDo([](QDialog& browser) {
            openBrowsed(browser, "caf\\xE9");
            browser.accept();
        });
        QCOMPARE(ui::askForPath(&user.window, {.kind = Kind::NewFile,
                                               .filters = {"PNG (*.png)", "PDF (*.pdf)"},
                                               .name = sandbox / "old/curves.png"}),
                 sandbox / "old/caf\xe9/typed.pdf");
    }

    void anAddedExtensionReplacesNothingUnasked() {
        const Sandbox sandbox;
        const auto file = sandbox.write("tickets.yaml", "");
        User user;
        for (const auto& [verb, expected] : {std::pair{"Keep", std::filesystem::path()}, {"Replace", file}}) {
            user.willChoose(sandbox / "tickets");
            user.willAnswer(verb);
            QCOMPARE(ui::askForPath(&user.window,
                                    {.kind = Kind::NewFile, .folder = sandbox / "", .filters = {"YAML (*.yaml)"}}),
                     expected);
            VERIFY_HAS(user.question, "Replace tickets.yaml?");
        }
    }

    void aNewFileGetsTheFiltersExtension_data() {
        QTest::addColumn<QByteArray>("name");
        QTest::newRow("Qt's dialog") << QByteArray("Übung #1 50%41");
        QTest::newRow("the browser") << QByteArray("caf\xe9");
    }

    void aNewFileGetsTheFiltersExtension() {
        QFETCH(QByteArray, name);
        const Sandbox sandbox;
        const auto folder = sandbox.write(name.toStdString() + "/file", "").parent_path();
        User user;
        user.willDo([](QDialog& dialog) { dialog.accept(); });
        QCOMPARE(ui::askForPath(&user.window, {.kind = Kind::NewFile,
                                               .folder = sandbox / "",
                                               .filters = {"YAML (*.yaml *.yml)"},
                                               .name = folder / name.toStdString()}),
                 folder / (name.toStdString() + ".yaml"));
    }

    void theBrowserAsksBeforeAFileIsReplaced() {
        const Sandbox sandbox;
        const auto file = sandbox.write("caf\xe9/rows.csv", "");
        for (const auto& [confirms, verb, isChosen] :
             {std::tuple{true, "Keep", false}, {true, "Replace", true}, {false, "Keep", true}}) {
            ui::PathBrowser browser(nullptr, {.kind = Kind::NewFile,
                                              .folder = file.parent_path(),
                                              .name = file.filename(),
                                              .confirmsReplacing = confirms});
            QTimer::singleShot(0, &browser, [&] {
                for (auto* button : browser.findChild<QMessageBox*>()->buttons())
                    if (button->text().remove('&') == verb) button->click();
            });
            browser.accept();
            QCOMPARE(browser.chosen() == file, isChosen);
        }
    }
};

TRAINYARD_SUITE(PathQuestionTest)

}

#include "path_question_test.moc"
