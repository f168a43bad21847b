#include "core/base/platform.h"
#include "core/predict/loaded_model.h"
#include "core/tasks/regression/predictions.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/user.h"
#include "ui/plots/histogram_plot.h"
#include "ui/plots/scatter_plot.h"

#include <cmath>
#include <numeric>

namespace trainyard::tests {

class RegressionWindowTest : public QObject {
    Q_OBJECT

private slots:
    void exampleIsTrainedInspectedAndTried() {
        User user;
        user.click("regressionExample");
        EVENTUALLY(user.text("dataSummary").contains("a number for each"));
        const auto counts = user.find<ui::HistogramPlot>("valueCounts").bins().counts;
        QVERIFY(
            user.text("dataSummary").startsWith(QString("%1 training").arg(std::reduce(counts.begin(), counts.end()))));
        user.type("train.epochs", "4");
        user.click("trainButton");
        EVENTUALLY(user.sees("Finished") && user.rows("checkpoints") > 0);
        const auto spearman = user.cell("checkpoints", 0, "valid_spearman");
        user.click("loadButton");
        EVENTUALLY(user.rows("worstRows") > 2);
        VERIFY_HAS(user.text("figures"), "spearman " + spearman);
        const auto number = [&](int row, const char* column) { return user.cell("worstRows", row, column).toDouble(); };
        const int all = user.rows("worstRows");
        VERIFY_NEAR(number(0, "Error"), number(0, "Predicted") - number(0, "True"), 2e-3);
        for (int row = 1; row < all; ++row)
            QVERIFY(std::fabs(number(row, "Error")) <= std::fabs(number(row - 1, "Error")));

        auto& plot = user.find<ui::ScatterPlot>("predictedPlot");
        EVENTUALLY(plot.valueRange().second > 5);
        const auto& table = user.find<QTableView>("worstRows");
        user.selectRow("worstRows", 0);
        const auto worst = plot.pixelOf(plot.selected().value()).toPoint();
        const auto worstLine = user.cell("worstRows", 0, "Line");
        user.selectRow("worstRows", all - 1);
        QTest::mouseClick(&plot, Qt::LeftButton, {}, worst);
        for (const auto* column : {"True", "Predicted"})  // another point may lie on the same pixel
            VERIFY_NEAR(number(table.currentIndex().row(), column), number(0, column), 0.02);
        QTest::mousePress(&plot, Qt::LeftButton, {}, worst - QPoint(20, 20));
        QTest::mouseRelease(&plot, Qt::LeftButton, {}, worst + QPoint(20, 20));
        QVERIFY(user.rows("worstRows") < all && user.cell("worstRows", 0, "Line") == worstLine);
        user.click("listAllRowsButton");
        QCOMPARE(user.rows("worstRows"), all);

        user.openTab("analysisTabs", "Try It");
        EVENTUALLY(user.findIfAny<QWidget>("tryText2"));
        user.type("tryText", "A good buy");
        user.type("tryText2", "The tent feels solid.");
        LoadedModel model(listRuns(homeFolder() / "Trainyard/runs").at(0).folder);
        const auto predictions = model.predict({{.text = "A good buy", .pair = "The tent feels solid."}});
        const double expected = dynamic_cast<const ScorePredictions&>(*predictions).scores().at(0);
        EVENTUALLY(std::fabs(user.text("answer").toDouble() - expected) < 1e-4);
    }
};

TRAINYARD_SUITE(RegressionWindowTest)

}

#include "regression_window_test.moc"
