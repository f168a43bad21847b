#include "core/base/files.h"
#include "core/config/config_file.h"
#include "core/erniekit/erniekit.h"
#include "core/erniekit/section.h"
#include "tests/support/erniekit_files.h"
#include "tests/support/process.h"
#include "tests/support/suite.h"

namespace trainyard::tests {

class ErnieKitTest : public QObject {
    Q_OBJECT

private slots:
    void noneBecomesNull() {
        auto json = Json::parse(R"({"a": ["None", "none", "", {"split_char": "9"}], "b": {"split_char": "20"}})");
        erniekit::replaceNone(json);
        QCOMPARE(json, Json::parse(R"({"a": [null, "none", "", {"split_char": "\t"}], "b": {"split_char": " "}})"));
    }

    void stepsFollowTheFormulas_data() {
        QTest::addColumn<QList<int>>("given");  // epochs, rows, batch size, trainers, td1_epoch
        QTest::addColumn<QList<int>>("expected");
        QTest::newRow("even") << QList{5, 400, 8, 1, 0} << QList{250, 25, 250};
        QTest::newRow("rounded down") << QList{3, 1001, 32, 1, 0} << QList{93, 9, 96};
        QTest::newRow("two trainers") << QList{3, 1001, 32, 2, 0} << QList{46, 4, 48};
        QTest::newRow("distillation") << QList{3, 1001, 32, 2, 2} << QList{108, 10, 48};
    }

    void stepsFollowTheFormulas() {
        QFETCH(QList<int>, given);
        const Sandbox sandbox;
        Json changes{{"/dataset_reader/train_reader/config/epoch", given[0]},
                     {"/dataset_reader/train_reader/config/batch_size", given[2]},
                     {"/trainer/PADDLE_TRAINERS_NUM", given[3]}};
        if (given[4] > 0) changes["/model/task_distill_step2"] = {{"td1_epoch", given[4]}, {"td1_batch_size", 16}};
        const auto result = batch({"check", "--param_path", ernieKitFile(sandbox, changes, given[1]), "--json"}).json();
        QTEST((QList<int>{result["total_steps"], result["warmup_steps"], result["updates"]}), "expected");
    }

    void runFollowsItsPeriodsAndRates() {
        const Sandbox sandbox;
        const auto file = ernieKitFile(sandbox, {{"/trainer/eval_step", 100}, {"/trainer/save_model_step", 120}}, 400);
        const auto outcome = batch({"--param_path", file});
        QCOMPARE(outcome.code, 0);
        VERIFY_HAS(outcome.err, "Step 240");
        const auto run = sandbox / "task/output/run";
        const auto steps = stepsOf(run);
        for (const auto& [done, rate] : {std::pair{0, 0.0}, {10, 2e-5}, {25, 4.5e-5}, {125, 2.5e-5}})
            VERIFY_NEAR(steps.at(done).learningRate, rate, 1e-12);
        std::vector<std::int64_t> evaluated;
        for (const auto& event : EventReader(run).poll().events)
            if (const auto* evaluation = std::get_if<EvalEvent>(&event)) evaluated.push_back(evaluation->step);
        QCOMPARE(evaluated, (std::vector<std::int64_t>{100, 200, 250}));
        std::set<std::int64_t> saved;
        for (const auto& checkpoint : listCheckpoints(run))
            if (checkpoint.kind == CheckpointKind::Periodic) saved.insert(checkpoint.step);
        QCOMPARE(saved, (std::set<std::int64_t>{120, 240, 250}));
    }

    void loadCheckpointResumes() {
        const Sandbox sandbox;
        const auto config = readErnieKit(ernieKitFile(sandbox, {})).config;
        const auto unbroken = train({config, sandbox / "unbroken"}).folder;
        const auto run = train({config, sandbox / "task/output/run"}, stoppingAfter(7)).folder;
        const auto file = ernieKitFile(sandbox, {{"/trainer/load_checkpoint", "./output/run/checkpoints/last"}});
        QCOMPARE(batch({"--param_path", file}).code, 0);
        QCOMPARE(traceOf(run), traceOf(unbroken));
    }

    void savedYamlIsTheSameRun() {
        const Sandbox sandbox;
        const auto job = readErnieKit(ernieKitFile(sandbox, {{"/model/mystery", 1}}));
        QCOMPARE(toYaml(parseConfig(job.yaml, sandbox / "elsewhere.yaml")), toYaml(job.config));
        VERIFY_HAS(job.yaml.c_str(), "# These keys are not known, and have no effect: model.mystery");
        VERIFY_HAS(join(job.config.notices, "\n").c_str(),
                   "dataset_reader.dev_reader.config (batch_size, epoch, shuffle)");
        VERIFY_HAS(join(job.config.notices, "\n").c_str(), "model (is_dygraph)");
    }

    void generationAndMultiLabelAreTranslated() {
        const Sandbox sandbox;
        const Json reader{{"type", "InfillingGenReader"},
                          {"config", {{"data_path", "./pairs.tsv"}, {"extra_params", {{"tgt_type_id", 7}}}}}};
        sandbox.write("task/pairs.tsv", "title\tknowledge\tbody\ttgt\na b\tk\tc\td e\nf\tk\tg\th\n");
        const Json changes{{"/dataset_reader", {{"train_reader", reader}}},
                           {"/model", {{"type", "ErnieInfillingGeneration"}, {"beam_size", 4}, {"label_smooth", 0.1}}}};
        auto plan = makePlan(readErnieKit(ernieKitFile(sandbox, changes)).config, {});
        QVERIFY(plan.config.data.text == std::vector<Column>({"title", "body"}));
        QVERIFY(plan.config.generation.beamSize == 4 && plan.training.optimizer.epsilon == 1e-6);
        QCOMPARE(makeLearner(plan)->weights().at("embeddings.type.weight").shape.front(), 8);

        const auto file =
            ernieKitFile(sandbox, {{"/model/type", "MultiLabelClassification"},
                                   {"/model/num_labels", 4},
                                   {"/dataset_reader/dev_reader", nullptr},
                                   {"/dataset_reader/train_reader/fields/1/reader/type", "MultiLabelFieldReader"}});
        sandbox.write("task/data/train/part.txt", "some words\t0 2\n");
        const auto several = makePlan(readErnieKit(file).config, {});
        QCOMPARE(several.train.batch(std::vector<std::int64_t>{0}, 4).targets, (std::vector<float>{1, 0, 1, 0}));
    }

    void refuses_data() {
        QTest::addColumn<QString>("place");
        QTest::addColumn<QString>("value");
        QTest::addColumn<QString>("expected");
        QTest::newRow("model") << "/model/type" << "\"BowClassification\""
                               << "ErnieClassification, ErnieInfillingGeneration";
        QTest::newRow("reader") << "/dataset_reader/train_reader/type" << "\"Other\""
                                << "BasicDataSetReader, Infilling";
        QTest::newRow("trainer") << "/trainer/type" << "\"Other\"" << "CustomTrainer";
        QTest::newRow("place") << "/trainer/PADDLE_PLACE_TYPE" << "\"xpu\"" << "Use cpu or gpu";
        QTest::newRow("range") << "/model/optimization/learning_rate" << "-1"
                               << "From model.optimization.learning_rate";
        QTest::newRow("Paddle weights") << "/trainer/pre_train_model"
                                        << "[{\"params_path\": \"../../models_hub/ernie_3.0_base_ch_dir/params\"}]"
                                        << "--set model.base=nghuyong/ernie-3.0-base-zh";
    }

    void refuses() {
        QFETCH(QString, place);
        QFETCH(QString, value);
        QFETCH(QString, expected);
        const Sandbox sandbox;
        const auto file = ernieKitFile(sandbox, {{place.toStdString(), Json::parse(value.toStdString())}});
        VERIFY_HAS(errorOf([&] { makePlan(readErnieKit(file).config, {}); }), expected);
    }
};

TRAINYARD_SUITE(ErnieKitTest)

}

#include "erniekit_test.moc"
