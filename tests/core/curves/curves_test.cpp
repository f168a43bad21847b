#include "core/base/files.h"
#include "core/curves/chart.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

#include <rapidcheck.h>

namespace trainyard::tests {
namespace {

std::shared_ptr<const Series> seriesOf(const std::vector<double>& values) {
    const auto series = std::make_shared<Series>();
    for (const double value : values) {
        series->values.add(value);
        series->timeline->add(static_cast<double>(series->values.size()), 0);
    }
    return series;
}

}

class CurvesTest : public QObject {
    Q_OBJECT

private slots:
    void outlineKeepsTheExtremesOfAnyStretch() {
        QVERIFY(rc::check([] {
            const auto count = *rc::gen::inRange(3, 6000);
            const auto values =
                *rc::gen::container<std::vector<double>>(count, rc::gen::cast<double>(rc::gen::arbitrary<int>()));
            const auto first = *rc::gen::inRange(0, count - 1);
            const auto end = *rc::gen::inRange(first + 1, count);
            const auto series = seriesOf(values);
            const Viewport view{.from = first + 0.5, .to = end + 0.5, .columns = *rc::gen::inRange(1, 40)};
            auto points = outline(*series->timeline, series->values, view);
            std::erase_if(points, [&](const CurvePoint& point) {
                return point.position < view.from || point.position > view.to;
            });
            const auto drawn = std::ranges::minmax(points, {}, &CurvePoint::value);
            const auto real = std::ranges::minmax(std::span(values).subspan(first, end - first));
            RC_ASSERT(drawn.min.value == real.min && drawn.max.value == real.max);
            RC_ASSERT(std::ssize(points) <= 2 * (view.columns + 1));
        }));
    }

    void smoothingStartsAtTheFirstValueAndKeepsGaps() {
        Smoother smoother(0.5);
        const auto& smoothed = smoother.follow(seriesOf({4, NAN, 1})->values);
        QVERIFY(smoothed[0] == 4 && std::isnan(smoothed[1]));
        QCOMPARE(smoothed[2], (0.5 * 4 + 1) / 1.5);
    }

    void bandIsMeanAndSampleDeviation() {
        const auto band = bandOf({seriesOf({1, 5}), seriesOf({2, NAN}), seriesOf({6})});
        QCOMPARE(band.mean.values[0], 3.0);
        QCOMPARE(band.high[0], 3 + std::sqrt(7.0));
        QVERIFY(band.mean.values[1] == 5 && band.low[1] == 5);
    }

    void csvHoldsEveryStep() {
        const Sandbox sandbox;
        const auto run = sandbox.train("=run").folder;
        writeCurvesCsv(sandbox / "c.csv", {readPlottedRun(run, 0)});
        const auto lines = split(trimmed(readFile(sandbox / "c.csv")), "\n");
        QCOMPARE(lines.size(), 31U);
        QVERIFY(lines[0].starts_with("run,step,epoch,seconds,loss,valid_loss,"));
        const auto ninth = split(lines[9], ",");
        QVERIFY(ninth[0] == "'=run" && ninth[2] == "0.9" && ninth[5].empty() && !split(lines[10], ",")[5].empty());
        QCOMPARE(std::stod(ninth[4]), stepsOf(run)[8].loss);
    }
};

TRAINYARD_SUITE(CurvesTest)

}

#include "curves_test.moc"
