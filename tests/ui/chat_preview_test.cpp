#include "tests/support/decoder_runs.h"
#include "tests/support/mock_hub.h"
#include "tests/support/suite.h"
#include "tests/support/user.h"

#include <QCheckBox>
#include <QLineEdit>
#include <QTextBlock>
#include <QTextEdit>

namespace trainyard::tests {
namespace {

// The text that is drawn with this property, read from the document and not from the widget's own records.
QString drawnWith(const User& user, bool (QTextCharFormat::*property)() const) {
    const auto* row = user.findIfAny<QTextEdit>("renderedRow");
    QString text;
    for (auto block = row ? row->document()->begin() : QTextBlock(); block.isValid(); block = block.next())
        for (const auto& range : block.textFormats())
            if ((range.format.*property)()) text += block.text().mid(range.start, range.length);
    return text;
}

QString underlinedText(const User& user) { return drawnWith(user, &QTextCharFormat::fontUnderline); }

std::string oneTurnRow(const std::string& prompt, const std::string& answer) {
    const auto messages =
        Json::array({Json{{"role", "user"}, {"content", prompt}}, Json{{"role", "assistant"}, {"content", answer}}});
    return Json{{"messages", messages}}.dump() + "\n";
}

}

class ChatPreviewTest : public QObject {
    Q_OBJECT

private slots:
    void rowIsShownWithItsAnswerMarkedAndCutAnswersAreCounted() {
        const DecoderSandbox sandbox;
        std::string longAnswer;
        for (int i = 0; i < 200; ++i) longAnswer += std::format("{} ", i);
        sandbox.write("rows.jsonl", oneTurnRow("say <b>bold</b>", "<i>so</i>") + oneTurnRow("say less", "less") +
                                        oneTurnRow("count", longAnswer + "done"));
        const User user(sandbox.write("c.yaml", "data: {train: rows.jsonl, valid: rows.jsonl, max_length: 64}\n"
                                                "model: {base: scratch/tiny}\ntrain: {threads: 1}\n"));
        EVENTUALLY(underlinedText(user).startsWith("<i>so</i>"));
        QVERIFY2(underlinedText(user) != "<i>so</i>", "The end token is learnt too");
        VERIFY_HAS(user.find<QTextEdit>("renderedRow").toPlainText(), "say <b>bold</b>");
        QVERIFY(!underlinedText(user).contains("say"));
        QCOMPARE(drawnWith(user, &QTextCharFormat::fontStrikeOut), "");
        QCOMPARE(user.text("cutCounts"), "Rows whose answer is cut at 64 tokens: 1");

        user.click("nextRowButton");
        EVENTUALLY(underlinedText(user).startsWith("less"));
        user.click("previousRowButton");
        user.click("nextCutRowButton");
        EVENTUALLY(user.text("rowFacts").contains("line 3"));
        VERIFY_HAS(user.text("rowFacts"), "64 tokens");
        VERIFY_HAS(drawnWith(user, &QTextCharFormat::fontStrikeOut), "199 done");
        QVERIFY(underlinedText(user).startsWith("0 1 2") && !user.find<QWidget>("nextRowButton").isEnabled());
    }

    void preferenceShowsBothAnswersAndOnlyItsOwnSettings() {
        const DecoderSandbox sandbox;
        User user(sandbox.taskFile("preference"));
        EVENTUALLY(underlinedText(user).contains("no idea at all"));
        QVERIFY(underlinedText(user).startsWith("dry") && !underlinedText(user).contains("opposite"));
        const auto shows = [&](const char* key) { return user.find<QWidget>(key).isVisible(); };
        QVERIFY(shows("data.chosen") && shows("data.system") && shows("model.quantize"));
        user.find<QCheckBox>("showAll").click();
        QVERIFY(!shows("data.label") && !shows("data.target") && !shows("generation.beam_size"));

        user.window.open(sandbox.taskFile("chat"));
        EVENTUALLY(user.text("taskChoice").startsWith("The task is “Chat”"));
        QVERIFY(shows("data.system") && !shows("data.chosen") && !shows("data.label"));

        user.window.open(sandbox.configFile());
        EVENTUALLY(user.rows("labelCounts") == 3);
        QVERIFY(!shows("data.system") && !shows("model.quantize") && !user.findIfAny<QWidget>("renderedRow"));
    }

    void dataFileIsForecastWithNoWeightsAndTrainsWithNoSettings() {
        const DecoderSandbox sandbox;
        const auto published = sandbox.publishedDecoder();
        MockHub hub(sandbox / "hub");
        for (const auto& name : namesIn(published)) hub.addFile(defaultChatBase, name, readFile(published / name));
        const auto weightsWereFetched = [&] {
            return std::ranges::any_of(hub.requests(), [](const QString& request) {
                return request.startsWith("GET") && request.section(' ', 1, 1).endsWith("model.safetensors");
            });
        };
        const User user(sandbox / "chat.jsonl");
        EVENTUALLY(user.text("forecast").contains("of memory"));
        VERIFY_HAS(user.text("forecast"), "about");
        VERIFY_HAS(user.text("forecast"), "Train downloads");
        EVENTUALLY(underlinedText(user).startsWith("dry"));
        QVERIFY(!weightsWereFetched());
        QCOMPARE(user.find<QLineEdit>("model.base").text(), defaultChatBase);
        QVERIFY(user.find<QCheckBox>("model.lora.enabled").isChecked());
        QVERIFY(user.find<QWidget>("model.lora.rank").isEnabled());

        user.click("trainButton");
        EVENTUALLY(user.sees("Finished") && user.find<QWidget>("verdict").isVisible() && user.rows("samples") > 0);
        QVERIFY(weightsWereFetched());
        VERIFY_HAS(user.text("verdictHeadline") + user.text("verdictDetails"), "untuned");
    }

    void adapterThatIsOnByDefaultCanBeChangedAndSwitchedOff() {
        const DecoderSandbox sandbox;
        sandbox.publishedDecoder();
        const auto file = sandbox.write("c.yaml", "data: {train: chat.jsonl}\nmodel: {base: ./published}\n");
        const User user(file);
        auto& enabled = user.find<QCheckBox>("model.lora.enabled");
        EVENTUALLY(enabled.isChecked() && enabled.isVisible());
        user.find<QCheckBox>("showAll").click();
        user.type("model.lora.rank", "3\r");
        user.trigger("save");
        EVENTUALLY(loadConfig(file).model.lora.rank == 3);
        QVERIFY(loadConfig(file).model.lora.enabled);

        enabled.click();
        QVERIFY(!enabled.isChecked() && !user.find<QWidget>("model.lora.rank").isEnabled());
        user.trigger("save");
        EVENTUALLY(!loadConfig(file).model.lora.enabled);
        QVERIFY(loadConfig(file).given("model.lora.enabled"));
    }
};

TRAINYARD_SUITE(ChatPreviewTest)

}

#include "chat_preview_test.moc"
