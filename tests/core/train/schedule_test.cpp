#include "core/config/config_file.h"
#include "core/config/fields.h"
#include "core/train/callbacks/early_stopping.h"
#include "core/train/schedules.h"
#include "tests/support/suite.h"

namespace trainyard::tests {
namespace {

// One row an epoch, so that train.max_steps is the total.
ScheduleSetup setupFor(const std::string& schedule, std::int64_t total = 100) {
    const auto config = parseConfig(std::format("schedule: {{{}}}\ntrain: {{max_steps: {}}}", schedule, total), "");
    return {config.schedule, countSteps(config, 1), 1e-3, 512, {"loss", "loss", false}};
}

}

class ScheduleTest : public QObject {
    Q_OBJECT

private slots:
    void rate_data() {
        QTest::addColumn<QString>("schedule");
        QTest::addColumn<int>("total");
        QTest::addColumn<QList<int>>("positions");
        QTest::addColumn<QList<double>>("thousandths");
        using At = QList<int>;
        using Is = QList<double>;
        QTest::newRow("linear") << "warmup_steps: 20" << 120 << At{0, 10, 20, 70, 120} << Is{0, 0.5, 1, 0.5, 0};
        QTest::newRow("linear with no warm-up") << "warmup_proportion: 0" << 20 << At{0, 5} << Is{1, 0.75};
        QTest::newRow("BERT style") << "type: bert_linear" << 100 << At{0, 5, 10, 50, 120} << Is{0, 0.5, 0.9, 0.5, 0};
        QTest::newRow("constant") << "type: constant" << 100 << At{5, 10, 99} << Is{0.5, 1, 1};
        QTest::newRow("step") << "type: step" << 100 << At{3, 4, 8, 12, 40} << Is{1, 0.1, 0.01, 0.001, 0.001};
        QTest::newRow("cyclic") << "type: cyclic" << 100 << At{0, 1000, 2000, 4000} << Is{1, 3.5, 6, 1};
        QTest::newRow("triangular2") << "type: cyclic, cyclic: {mode: triangular2}" << 100 << At{6000} << Is{3.5};
        QTest::newRow("exp_range") << "type: cyclic, cyclic: {mode: exp_range, gamma: 0.5, half_period: 2}" << 100
                                   << At{2} << Is{2.25};
        QTest::newRow("cosine") << "type: cosine_restarts, cosine_restarts: {period: 4}" << 100
                                << At{0, 1, 2, 3, 4, 8, 12} << Is{1, 0.853553, 0.5, 0.146447, 1, 0.5, 1};
        QTest::newRow("noam") << "type: noam, warmup_steps: 4000" << 100 << At{999, 3999} << Is{0.1746928, 0.6987712};
        QTest::newRow("two multiply") << "second: step" << 100 << At{5} << Is{0.05};
    }
    void rate() {
        QFETCH(QString, schedule);
        QFETCH(int, total);
        QFETCH(QList<int>, positions);
        QFETCH(QList<double>, thousandths);
        const LearningRate rate(setupFor(schedule.toStdString(), total));
        for (qsizetype i = 0; i < positions.size(); ++i)
            VERIFY_NEAR(rate.at(positions[i], positions[i]) * 1000, thousandths[i], 1e-6);
    }

    void plateauCuts_data() {
        QTest::addColumn<QString>("settings");
        QTest::addColumn<QList<int>>("expected");
        QTest::newRow("flat loss") << "patience: 2" << QList<int>{4, 6, 8};
        QTest::newRow("cooldown") << "patience: 1, cooldown: 2" << QList<int>{3, 6, 9};
        QTest::newRow("floor") << "patience: 2, min_lr: 1e-4" << QList<int>{4};
    }
    void plateauCuts() {
        QFETCH(QString, settings);
        const auto setup = setupFor("type: plateau, plateau: {" + settings.toStdString() + "}");
        auto state = LearningRate(setup).state();
        QList<int> cuts;
        for (int epoch = 1; epoch <= 9; ++epoch) {
            LearningRate rate(setup);  // a new one each epoch, so the saved state has to be complete
            rate.restore(Json::parse(state.dump()));
            const double before = rate.at(0, 0);
            rate.epochEnded({{"loss", 1 - 1e-6 * epoch}});
            if (rate.at(0, 0) < before * 0.99) cuts << epoch;
            state = rate.state();
        }
        QTEST(cuts, "expected");
    }

    void everyChoiceIsRegistered() {
        for (const auto& type : fieldFor("schedule.type").choices)
            QVERIFY(makeSchedule(type, setupFor(""))->factor(50, 0) > 0);
    }

    void countsSteps() {
        const auto stepsFor = [](const char* train, std::int64_t rows) {
            return countSteps(parseConfig(std::format("train: {{{}}}", train), ""), rows);
        };
        QCOMPARE(stepsFor("epochs: 2, batch_size: 4, gradient_accumulation_steps: 3", 18).total, 4);
        QCOMPARE(stepsFor("epochs: 1, batch_size: 4, gradient_accumulation_steps: 10", 24).total, 1);
        QCOMPARE(stepsFor("epochs: 5, batch_size: 8", 400).warmup, 25);
        QCOMPARE(stepsFor("max_steps: 25, batch_size: 4", 20).epochs, 5);
        QCOMPARE(stepsFor("max_steps: 25, epochs: 3, batch_size: 4", 20).total, 15);
    }

    void earlyStoppingCountsPatience() {
        EarlyStopping falling({.patience = 2, .minDelta = 0.1}, {.largerBetter = false});
        QVERIFY(!falling.observe(1.0) && !falling.observe(0.8) && !falling.observe(0.75) && falling.observe(0.72));
        QCOMPARE(falling.best(), 0.8);
        EarlyStopping rising({.patience = 2, .baseline = 0.5}, {.largerBetter = true});
        QVERIFY(!rising.observe(0.5) && !rising.observe(0.6) && !rising.observe(NAN) && rising.observe(0.6));
    }
};

TRAINYARD_SUITE(ScheduleTest)

}

#include "schedule_test.moc"
