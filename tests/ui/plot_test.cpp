#include "tests/support/suite.h"
#include "ui/common/theme.h"
#include "ui/plots/figure.h"
#include "ui/plots/histogram_plot.h"
#include "ui/plots/scatter_plot.h"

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
    void histogramGivesEachWholeScoreABin() {
        ui::HistogramPlot plot("stars");
        plot.present({1, 1, 2, 5, 5, 5});
        QVERIFY(plot.bins().start == 0.5 && plot.bins().width == 1);
        QCOMPARE(plot.bins().counts, std::vector<std::int64_t>({2, 1, 0, 0, 3}));
        plot.present({-0.25});
        QCOMPARE(plot.bins().counts, std::vector<std::int64_t>({1}));
    }

    void scatterPicksPointsAndRegions() {
        ui::ScatterPlot plot("true", "predicted");
        plot.present({{0, 0}, {1, 4}, {std::nan(""), 3}, {2, 3}, {5, 5}});
        plot.resize(500, 400);
        plot.show();
        QTRY_VERIFY(plot.valueRange().first < 0 && plot.valueRange().second > 5);
        QTest::mouseClick(&plot, Qt::LeftButton, {}, plot.pixelOf(3).toPoint() + QPoint(3, -3));
        QCOMPARE(plot.selected(), std::optional<std::size_t>(3));

        std::vector<std::size_t> inside;
        connect(&plot, &ui::ScatterPlot::regionPicked, this, [&](const auto& points) { inside = points; });
        QTest::mousePress(&plot, Qt::LeftButton, {}, plot.pixelOf(3).toPoint() + QPoint(9, 9));
        QTest::mouseRelease(&plot, Qt::LeftButton, {}, plot.pixelOf(1).toPoint() - QPoint(9, 9));
        QCOMPARE(inside, std::vector<std::size_t>({1, 3}));
    }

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
