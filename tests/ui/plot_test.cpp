#include "tests/support/suite.h"
#include "ui/run/curve_plot.h"

namespace trainyard::tests {

class PlotTest : public QObject {
    Q_OBJECT

private slots:
    void axesFitWhatCanBeDrawn() {
        ui::CurvePlot plot("");
        double step = 0;
        for (const double value : {0.8, qQNaN(), 0.4, qInf(), 0.0, 0.2}) plot.add("loss", {}, ++step, value);
        plot.redraw();
        QCOMPARE(plot.pointCount("loss"), 6);
        QVERIFY(plot.valueRange().first < 0 && plot.valueRange().second > 0.8 && plot.valueRange().second < 1);
        plot.setLogarithmic(true);
        QVERIFY(plot.valueRange().first > 0.1 && plot.valueRange().first < 0.2 && plot.valueRange().second < 1);
    }

    void oneStepSpikeIsDrawn() {
        ui::CurvePlot plot("");
        plot.resize(600, 400);
        for (int step = 1; step <= 200'000; ++step) plot.add("loss", {}, step, step == 123'457 ? 40 : 0.3);
        plot.setLastStep(200'000);
        plot.show();
        plot.redraw();
        QTest::qWait(1);
        const auto image = plot.grab().toImage();
        bool drawn = false;
        for (int x = image.width() / 2; x < image.width() * 3 / 4; ++x) {
            const auto colour = image.pixelColor(x, image.height() / 3);
            drawn = drawn || colour.blue() > colour.red() + 40;
        }
        QVERIFY(drawn);
    }
};

TRAINYARD_SUITE(PlotTest)

}

#include "plot_test.moc"
