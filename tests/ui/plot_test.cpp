#include "tests/support/suite.h"
#include "ui/common/theme.h"
#include "ui/plots/figure.h"

#include <QSignalSpy>

namespace trainyard::tests {
namespace {

Chart lossChart(const std::vector<double>& values) {
    const auto series = std::make_shared<Series>();
    for (const double value : values) {
        series->values.add(value);
        series->timeline->add(static_cast<double>(series->values.size()), 0);
    }
    return {.metric = "loss", .traces = {{.series = series}}, .ofOneRun = true};
}

bool hasBlueInUpperHalf(const QImage& image) {
    for (int x = 0; x < image.width(); ++x)
        if (const auto colour = image.pixelColor(x, image.height() * 2 / 5); colour.blue() > colour.red() + 30)
            return true;
    return false;
}

}

class PlotTest : public QObject {
    Q_OBJECT

private slots:
    void axesFitWhatCanBeDrawn() {
        ui::CurvePlot plot;
        plot.present(lossChart({0.8, qQNaN(), 0.4, qInf(), 0.0, 0.2}), {.to = 6});
        plot.show();
        QTRY_VERIFY(plot.valueRange().first < 0 && plot.valueRange().second > 0.8 && plot.valueRange().second < 1);
        plot.setView({.to = 6, .logarithmic = true});
        QTRY_VERIFY(plot.valueRange().first > 0.1 && plot.valueRange().first < 0.2 && plot.valueRange().second < 1);
    }

    void oneStepSpikeAmongAMillionIsDrawn() {
        std::vector values(1'000'000, 0.3);
        const auto flat = lossChart(values);
        values[123'456] = 40;
        const auto chart = lossChart(values);
        ui::CurvePlot plot;
        plot.setPalette(ui::lightPalette());
        plot.resize(600, 400);
        plot.show();
        for (const auto& view : {ui::CurveView{.to = 1e6, .smoothing = 0.999},
                                 {.from = 1e5, .to = 2e5},
                                 {.from = 123'450, .to = 123'460}}) {
            plot.present(chart, view);
            QTest::qWait(20);
            QVERIFY(hasBlueInUpperHalf(plot.grab().toImage()));
            QVERIFY(hasBlueInUpperHalf(QImage::fromData(ui::curvesFigure({chart}, view, ui::FigureFormat::Png))));
        }
        QVERIFY(!hasBlueInUpperHalf(QImage::fromData(ui::curvesFigure({flat}, {.to = 1e6}, ui::FigureFormat::Png))));
    }

    void keysPanAndZoom() {
        ui::CurvePlot plot;
        plot.present(lossChart({1, 2}), {.from = 100, .to = 200});
        const QSignalSpy wanted(&plot, &ui::CurvePlot::rangeWanted);
        for (const auto key : {Qt::Key_Right, Qt::Key_Plus}) QTest::keyClick(&plot, key);
        QCOMPARE(wanted, QList<QVariantList>({{110.0, 210.0}, {125.0, 175.0}}));
    }
};

TRAINYARD_SUITE(PlotTest)

}

#include "plot_test.moc"
