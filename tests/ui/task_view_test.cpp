#include "core/config/config_file.h"
#include "core/config/example.h"
#include "core/predict/held_out.h"
#include "core/predict/loaded_model.h"
#include "core/tasks/choice.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/user.h"
#include "ui/tasks/registry.h"

#include <QFileDialog>
#include <QLabel>
#include <QTabWidget>

#include <format>

namespace trainyard::tests {

class TaskViewTest : public QObject {
    Q_OBJECT

private slots:
    void everyExampleIsOfferedOnce() {
        Strings offered;
        for (const auto& choice : ui::exampleChoices()) offered.push_back(choice.name);
        QVERIFY(std::ranges::is_permutation(offered, exampleNames()));
    }

    void previewSaysWhatAutoChoseAndTheFormFollows() {
        const Sandbox sandbox;
        std::string rows = "source,target\n";
        for (int i = 0; i < 12; ++i) rows += std::format("order {0},Your order number {0} is on its way\n", i);
        sandbox.write("rows.csv", rows);
        User user(sandbox.write("c.yaml", "data: {train: rows.csv}\nmodel: {base: scratch/tiny}\n"));
        EVENTUALLY(user.text("taskChoice")
                       .startsWith("The task is “Write a text from a text”, because the answers are sentences"));
        QVERIFY(user.find<QWidget>("data.target").isVisible() && !user.find<QWidget>("data.label").isVisible());
        QCOMPARE(user.rows("labelCounts"), -1);

        user.window.open(sandbox.configFile());
        EVENTUALLY(user.rows("labelCounts") == 3);
        QVERIFY(!user.find<QWidget>("data.target").isVisible() && user.find<QWidget>("data.label").isVisible());
    }

    void dataDialogListsEveryTasksFiles() {
        User user;
        QString filter;
        user.willDo([&](QDialog& dialog) {
            filter = dynamic_cast<QFileDialog&>(dialog).nameFilters().front();
            dialog.reject();
        });
        user.click("openData");
        VERIFY_HAS(filter, "*.parquet ");
        for (const auto& extension : taskFileExtensions()) VERIFY_HAS(filter, ("*" + extension + " ").c_str());
    }

    void modelPageChangesItsTabsWithTheTask() {
        const Sandbox sandbox;
        const auto classifier = sandbox.train("labels", {"train.epochs=1"}).best->folder;
        const auto writer = train({loadConfig(sandbox.pairsConfigFile(), {"train.epochs=1"}), sandbox / "pairs"});
        User user(classifier);
        const auto& tabs = user.find<QTabWidget>("analysisTabs");
        EVENTUALLY(user.text("figures").startsWith("12 rows"));
        user.window.open(writer.best->folder);
        EVENTUALLY(user.rows("outputs") == 8);
        QVERIFY(tabs.count() == 2 && user.find<QWidget>("outputs").isVisible());
        QVERIFY(!user.find<QWidget>("threshold").isVisible());
        user.window.open(classifier);
        EVENTUALLY(user.text("figures").startsWith("12 rows"));
        QVERIFY(tabs.count() == 4 && user.find<QWidget>("confusion").isVisible());
        QVERIFY(user.find<QWidget>("threshold").isVisible());
    }

    void plainViewShowsAnyTask() {
        const Sandbox sandbox;
        const auto best = *sandbox.train("run", {"train.epochs=1"}).best;
        LoadedModel model(best.folder);
        const std::string unknownTask = "a task of a later version";
        const auto& plain = ui::viewOfTask(unknownTask);

        const std::unique_ptr<ui::AnalysisView> analysis(plain.makeAnalysisView());
        const std::unique_ptr<QWidget> page(analysis->tabs().at(0).page);
        analysis->present(model.evaluate(std::make_shared<Examples>(heldOutRows(best.folder, Split::Validation))));
        const auto& table = *dynamic_cast<QTableView&>(*page).model();
        const auto loss = table.match(table.index(0, 0), Qt::DisplayRole, "loss", 1, Qt::MatchExactly).value(0);
        VERIFY_NEAR(loss.siblingAtColumn(1).data().toDouble(), valueOf(best.metrics, "valid_loss").value_or(0), 1e-3);

        const std::unique_ptr<ui::PredictionView> answer(plain.makePredictionView("answer", model));
        const Example row{.text = "by train"};
        const auto predictions = model.predict({row});
        answer->present(row, *predictions);
        QCOMPARE(answer->findChild<QLabel*>()->text().toStdString(), predictions->summary(0));
    }
};

TRAINYARD_SUITE(TaskViewTest)

}

#include "task_view_test.moc"
