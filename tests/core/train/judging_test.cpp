#include "core/train/judging.h"

#include "tests/support/suite.h"

namespace trainyard::tests {
namespace {

// A run that has levelled off at 0.8.
RunFindings settledFindings() {
    return {.metrics = {{"accuracy", 0.8}},
            .assessment =
                Assessment{.metric = "accuracy",
                           .interval = {0.75, 0.85},
                           .rows = 1200,
                           .guess = "always answering \"bus\"",
                           .guessMetrics = {{"accuracy", 0.4}},
                           .labels = {{"bus", 0.9, 480}, {"tram", 0.6, 700}, {"ferry", 0.3, 20}, {"taxi", 0, 0}}},
            .baseline = "probe",
            .baselineMetrics = {{"valid_accuracy", 0.6}, {"test_accuracy", 0.7}},
            .curve = {{0, 0.6, 0.9}, {10, 0.78, 0.6}, {20, 0.8, 0.55}, {30, 0.801, 0.549}},
            .keptStep = 30,
            .trainingScore = 0.82,
            .gainFromDoubling = 0.002,
            .epochs = 3};
}

QString wordsOn(const RunFindings& findings) { return join(verdictOn(findings).sentences, " ").c_str(); }

}

class JudgingTest : public QObject {
    Q_OBJECT

private slots:
    // The ends are the roots in p of (share - p)² = 1.96² p (1 - p) / rows.
    void wilsonsIntervalSolvesItsEquation() {
        VERIFY_NEAR(wilsonInterval(81.0 / 263, 263).low, 0.2553, 5e-5);
        VERIFY_NEAR(wilsonInterval(81.0 / 263, 263).high, 0.3662, 5e-5);
        VERIFY_NEAR(wilsonInterval(0, 20).high, 0.1611, 5e-5);
    }

    // The mean of 400 rows that are 0 or 1 by halves has a standard error of 0.025.
    void bootstrapGivesAMeanItsNormalInterval() {
        const auto interval = bootstrapInterval(400, [](std::span<const std::int64_t> rows) {
            return static_cast<double>(std::ranges::count_if(rows, [](std::int64_t row) { return row < 200; })) / 400;
        });
        VERIFY_NEAR(interval.low, 0.5 - 1.96 * 0.025, 0.006);
        VERIFY_NEAR(interval.high, 0.5 + 1.96 * 0.025, 0.006);
        QVERIFY(bootstrapInterval(5, [](std::span<const std::int64_t> /*rows*/) { return 1.0; }).low < 0.6);
    }

    void verdictComparesOnTheSameRowsAndNamesTheWeakestLabels() {
        const auto words = wordsOn(settledFindings());
        VERIFY_HAS(words, "Accuracy is 0.800 on 1,200 test rows, with a 95% interval from 0.750 to 0.850.");
        VERIFY_HAS(words, "scores 0.700; guessing, by always answering \"bus\", scores 0.400.");
        VERIFY_HAS(words, "neither under- nor overtrained");
        VERIFY_HAS(words, "are \"ferry\" (F1 0.30 on 20 examples), \"tram\"");
        VERIFY_HAS(words, "would probably help little");
        QVERIFY(verdictOn(settledFindings()).nextStep.action == NextStep::Action::OpenModel);
    }

    void risingCurveAsksForMoreEpochsOrTheAutoRecipe() {
        auto findings = settledFindings();
        findings.curve.back() = {30, 0.84, 0.5};
        VERIFY_HAS(wordsOn(findings), "It is undertrained");
        const auto step = verdictOn(findings).nextStep;
        QVERIFY(step.action == NextStep::Action::TrainFurther && step.epochs == 3);
        findings.isPlain = true;
        QCOMPARE(verdictOn(findings).nextStep.settings.at("train.recipe"), "auto");
        findings.isFederated = true;
        QVERIFY(verdictOn(findings).nextStep.action == NextStep::Action::OpenModel);
    }

    void fallingCurveIsOvertrained() {
        auto findings = settledFindings();
        findings.curve.back() = {30, 0.77, 0.7};
        findings.keptStep = 20;
        findings.trainingScore = 0.99;
        VERIFY_HAS(wordsOn(findings), "overtrained towards its end, so the checkpoint of step 20 is kept");
        VERIFY_HAS(wordsOn(findings), "More rows would probably help: it scores 0.990");
    }

    void unknownScriptComesBeforeOtherAdvice() {
        auto findings = settledFindings();
        findings.assessment->interval.low = 0.39;
        findings.suggestedBase = "some/multilingual";
        VERIFY_HAS(wordsOn(findings), "not clearly better than guessing");
        QCOMPARE(verdictOn(findings).nextStep.settings.at("model.base"), "some/multilingual");
    }

    void runWithNoHeldOutRowsClaimsNothing() {
        const auto verdict = verdictOn({});
        VERIFY_HAS(verdict.sentences.front().c_str(), "no telling how good");
        QVERIFY(toJson(verdict)["baseline"].is_null());
        QCOMPARE(verdictIn(toJson(verdict))->sentences, verdict.sentences);
    }
};

TRAINYARD_SUITE(JudgingTest)

}

#include "judging_test.moc"
