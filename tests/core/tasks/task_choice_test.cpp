#include "core/config/config_file.h"
#include "core/tasks/loading.h"
#include "core/tasks/proposal.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

#include <format>

namespace trainyard::tests {

class TaskChoiceTest : public QObject {
    Q_OBJECT

private slots:
    // In a pattern, {0} is the row's number and {1} is 0 or 1.
    void autoChooses_data() {
        QTest::addColumn<QString>("header");
        QTest::addColumn<QString>("pattern");
        QTest::addColumn<QString>("setting");
        QTest::addColumn<QString>("task");
        QTest::newRow("labels") << "text,label" << "row {0},kind{1}" << "" << "single_label";
        QTest::newRow("sentences") << "record,message" << "row {0},this is what row {0} says" << "data.text=record"
                                   << "generation";
        QTest::newRow("a target among more")
            << "id,text,summary" << "{0},row {0},this is what row {0} says" << "" << "generation";
        QTest::newRow("a pair whose second text is named like a target")
            << "source,summary,faithful" << "row {0},this is what row {0} says,{1}" << "data.text_pair=summary"
            << "single_label";
        QTest::newRow("labels named target")
            << "text,summary,target" << "row {0},this is what row {0} says,{1}" << "" << "single_label";
        QTest::newRow("a scored pair") << "source,summary,score" << "row {0},this is what row {0} says,{0}.5"
                                       << "data.text_pair=summary" << "regression";
    }
    void autoChooses() {
        QFETCH(QString, header);
        QFETCH(QString, pattern);
        QFETCH(QString, setting);
        const Sandbox sandbox;
        auto contents = header.toStdString() + "\n";
        for (int row = 0; row < 30; ++row) {
            const int parity = row % 2;
            contents += std::vformat(pattern.toStdString(), std::make_format_args(row, parity)) + "\n";
        }
        Config config{.data = {.train = sandbox.write("a.csv", contents)}};
        if (!setting.isEmpty()) assign(config, setting.toStdString());
        const auto dataset = loadDataset(config);
        QTEST(QString::fromStdString(dataset.task), "task");
        QVERIFY(!dataset.taskReason.empty());

        // The window starts from a proposed configuration, which has to lead to the same task.
        if (setting.isEmpty())
            QCOMPARE(loadDataset(parseConfig(proposeConfig(config.data.train), sandbox / "a.yaml")).task, dataset.task);
    }
};

TRAINYARD_SUITE(TaskChoiceTest)

}

#include "task_choice_test.moc"
