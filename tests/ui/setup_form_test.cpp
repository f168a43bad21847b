#include "core/config/config_file.h"
#include "core/config/values.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"
#include "tests/support/user.h"
#include "ui/common/field_words.h"

#include <QAbstractButton>
#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QScrollArea>
#include <QScrollBar>

#include <format>

namespace trainyard::tests {

class SetupFormTest : public QObject {
    Q_OBJECT

    static Config configIn(const User& user) {
        return parseConfig(user.find<QPlainTextEdit>("yaml").toPlainText().toStdString(), {});
    }

    static void choose(QComboBox& list, const QString& words) {
        QVERIFY2(list.findText(words) >= 0, qPrintable(words));
        QTest::keyClick(&list, Qt::Key_Home);
        for (int i = 0; i < list.count() && list.currentText() != words; ++i) QTest::keyClick(&list, Qt::Key_Down);
    }

    static QStringList sweptSettings(User& user) {
        QStringList keys;
        user.willDo([&](QDialog& dialog) {
            const auto* list = dialog.findChild<QComboBox*>("setting0");
            for (int i = 0; i < list->count(); ++i) keys << list->itemData(i).toString();
            dialog.reject();
        });
        user.click("sweepButton");
        return keys;
    }

private slots:
    void labelsTellSettingsApartAndWordsLeadBackToValues() {
        QSet<QString> labels;
        for (const auto& field : fields()) {
            QVERIFY2(!labels.contains(ui::labelOf(field)), field.label.c_str());
            labels << ui::labelOf(field);
            if (!field.choices.empty() || ui::namesMetric(field)) continue;
            Config defaults;
            const auto slot = field.slot(defaults);
            if (std::holds_alternative<bool*>(slot) || std::holds_alternative<std::optional<bool>*>(slot)) continue;
            const bool isCount = std::holds_alternative<std::int64_t*>(slot);
            for (const auto& value : isCount ? Strings{"0", "-1", "7"} : Strings{"0", "7", "auto", "none"})
                QCOMPARE(ui::valueOfWords(field, ui::wordsFor(field, value)), value);
        }
        QCOMPARE(ui::valueOfWords(fieldFor("data.text"), "Automatic"), "Automatic");  // a column may be called that
    }

    void helpSpeaksOfValuesAsTheFormShowsThem() {
        QVERIFY(ui::helpOf(fieldFor("data.max_length")).contains(". Automatic means 256"));
        QVERIFY(ui::helpOf(fieldFor("checkpoint.model_only")).startsWith("Unticked, it makes"));
        for (const auto& field : fields())
            for (const auto* raw : {"With auto ", "false ", "_label"})
                QVERIFY2(!ui::helpOf(field).remove("per_label").contains(raw), field.key.c_str());
    }

    void firstFormIsShortAndInWords() {
        const Sandbox sandbox;
        sandbox.configFile();
        const User user(sandbox / "train.csv");
        EVENTUALLY(user.find<QWidget>("downloadButton").isVisible());
        QStringList shown;
        for (const auto& field : fields())
            if (user.find<QWidget>(field.key.c_str()).isVisible()) shown << field.key.c_str();
        QCOMPARE(shown.join(' '), "name task data.train data.valid data.test data.text data.label data.max_length "
                                  "model.base train.epochs checkpoint.monitor");
        for (const auto* key : {"data.max_length", "train.epochs"}) {
            QCOMPARE(user.find<QLineEdit>(key).text(), "");
            QCOMPARE(user.find<QLineEdit>(key).placeholderText(), "Automatic");
        }
        QCOMPARE(user.find<QComboBox>("task").currentText(), "Automatic");
        QCOMPARE(user.find<QComboBox>("data.header").currentText(), "Yes");
        QCOMPARE(user.find<QWidget>("experimentPage").findChild<QScrollArea*>()->verticalScrollBar()->maximum(), 0);
    }

    void wordsAreStoredAsTheirValues() {
        const Sandbox sandbox;
        const User user(sandbox.write("c.yaml", "train: {epochs: 4, folds: 0}\ncheckpoint: {topk: -1}\n"));
        user.find<QCheckBox>("showAll").click();
        QCOMPARE(user.find<QLineEdit>("checkpoint.topk").text(), "All");
        QCOMPARE(user.find<QLineEdit>("train.folds").text(), "Off");
        user.type("checkpoint.topk", "off\r");
        user.type("train.epochs", "automatic\r");
        choose(user.find<QComboBox>("task"), "Several labels for each text");
        choose(user.find<QComboBox>("data.header"), "No");
        const auto config = configIn(user);
        QVERIFY(config.checkpoint.topk == 0 && config.task == "multi_label" && config.data.header == false);
        QVERIFY(!config.given("train.epochs") && config.given("train.folds"));
        choose(user.find<QComboBox>("task"), "Automatic");
        QVERIFY(!configIn(user).given("task"));
    }

    void monitorListsWhatTheRunMeasures() {
        const Sandbox sandbox;
        sandbox.configFile();
        const User user(sandbox.write("c.yaml", "data: {train: train.csv}\nmodel: {base: scratch/tiny}\n"
                                                "metrics: {derived: {gap: valid_loss - loss}}\n"));
        auto& list = user.find<QComboBox>("checkpoint.monitor");
        EVENTUALLY(list.findData("gap") > 0 && list.currentText().startsWith("Automatic: "));
        QCOMPARE(list.findData("valid_spearman"), -1);
        choose(list, "Recall, macro");
        QCOMPARE(configIn(user).checkpoint.monitor, "valid_recall_macro");
        QTest::keyClick(&list, Qt::Key_Home);
        QVERIFY(!configIn(user).given("checkpoint.monitor"));

        user.find<QPlainTextEdit>("yaml").setPlainText("checkpoint: {monitor: <b>f1</b>}");
        QCOMPARE(list.currentText(), "<b>f1</b>");
    }

    void precisionListsWhatCanTrain() {
        const Sandbox sandbox;
        const User user(sandbox.configFile());
        const auto& list = user.find<QComboBox>("train.precision");
        QVERIFY(list.findData("bf16") > 0);
        QCOMPARE(list.findData("int8"), -1);
    }

    void pickerTimesModelsWithNoDownloadAndSetsTheBase() {
        const Sandbox sandbox;
        User user(sandbox.configFile());
        std::function<void(QDialog&)> pickOnceTimed = [&](QDialog&) {
            if (user.cell("baseModels", 1, "Speed here (tokens/s)") == "timing…") {
                user.willDo(pickOnceTimed);
                return;
            }
            auto& table = user.find<QTableView>("baseModels");
            QTest::keyClick(&table, Qt::Key_Down);
            QTest::keyClick(&table, Qt::Key_Return);
        };
        user.willDo(pickOnceTimed);
        user.trigger("model.base:choose");
        QCOMPARE(configIn(user).model.base, "sentence-transformers/all-MiniLM-L6-v2");
        QVERIFY(QLocale().toInt(user.cell("baseModels", 1, "Speed here (tokens/s)")) > 0);
        QCOMPARE(user.cell("baseModels", 1, "Parameters") + ", " + user.cell("baseModels", 1, "Download"),
                 "23 million, 91 MB");
        QCOMPARE(user.cell("baseModels", 3, "Languages"), "50 languages");

        choose(user.find<QComboBox>("task"), "Chat");
        user.willDo([](QDialog& dialog) { dialog.reject(); });
        user.trigger("model.base:choose");
        QCOMPARE(user.cell("baseModels", 1, "Model"), "SmolLM2-135M-Instruct");
        QCOMPARE(configIn(user).model.base, "sentence-transformers/all-MiniLM-L6-v2");
    }

    void textsComeFirstInThePreviewAndLongOnesWrap() {
        const Sandbox sandbox;
        std::string rows = "id,source,mood,review\n";
        for (int i = 0; i < 12; ++i)
            rows += std::format("{0},shop,{1},visit {0} {2}\n", i, i % 2 == 0 ? "glad" : "sad",
                                join(Strings(8, "and then we waited a long while"), " "));
        sandbox.write("rows.csv", rows);
        const User user(sandbox.write("c.yaml", "data: {train: rows.csv, text: review, label: mood}\n"));
        EVENTUALLY(user.rows("labelCounts") == 2);
        const auto& table = user.find<QTableView>("firstRows");
        QCOMPARE(table.model()->headerData(1, Qt::Horizontal).toString(), "Text: review");
        QCOMPARE(user.cell("firstRows", 1, "Label: mood") + user.cell("firstRows", 1, "id"), "sad1");
        QVERIFY(table.columnWidth(1) > user.window.width() / 3);
        QVERIFY(table.rowHeight(0) > 3 * table.fontMetrics().lineSpacing());
    }

    void twoTextsShareTheRoomAheadOfUnusedColumns() {
        const Sandbox sandbox;
        const auto words = join(Strings(6, "and then we waited a long while"), " ");
        std::string rows = "note,remark,asked,answered,mood\n";
        for (int i = 0; i < 12; ++i)
            rows += std::format("{2},{2},{0} {2},{2} {0},{1}\n", i, i % 2 == 0 ? "glad" : "sad", words);
        sandbox.write("rows.csv", rows);
        const User user(
            sandbox.write("c.yaml", "data: {train: rows.csv, text: asked, text_pair: answered, label: mood}\n"));
        EVENTUALLY(user.rows("labelCounts") == 2);
        const auto& table = user.find<QTableView>("firstRows");
        QCOMPARE(table.model()->headerData(2, Qt::Horizontal).toString(), "Text: answered");
        QCOMPARE(table.columnWidth(1), table.columnWidth(2));
        QVERIFY(table.columnWidth(1) > table.viewport()->width() / 4);
    }

    void sweepOffersOnlyTheTasksSettings() {
        const Sandbox sandbox;
        User user(sandbox.configFile());
        auto keys = sweptSettings(user);
        QVERIFY(keys.contains("train.class_weights") && keys.contains("model.base") && keys.contains("seed"));
        for (const auto* key : {"generation.beam_size", "train.preference_beta", "federation.rounds", "data.encoding"})
            QVERIFY2(!keys.contains(key), key);

        user.window.openExample("example-preference");
        EVENTUALLY(user.find<QWidget>("data.chosen").isVisible());
        keys = sweptSettings(user);
        QVERIFY(keys.contains("train.preference_beta") && !keys.contains("train.class_weights"));
    }

    void federationIsInTheMenuAndLeadsToItsSettings() {
        const User user;
        for (const auto* button : user.window.findChildren<QAbstractButton*>())
            QVERIFY(!button->text().contains("ederation"));
        const auto* host = user.window.findChild<QAction*>("hostFederation");
        QVERIFY(std::ranges::any_of(host->associatedObjects(), [](QObject* each) { return each->inherits("QMenu"); }));
        user.trigger("hostFederation");
        QVERIFY(user.isOn("experiment") && user.find<QWidget>("federation.address").isVisible());
        QVERIFY(configIn(user).coordinates());
    }
};

TRAINYARD_SUITE(SetupFormTest)

}

#include "setup_form_test.moc"
