#include "core/models/model_source.h"
#include "core/tasks/entities/token_rows.h"
#include "core/tasks/entities/windowed_texts.h"
#include "core/tasks/entities/windows.h"
#include "tests/support/suite.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <random>

namespace trainyard::tests {
namespace {

Tokenizer tokenizerKnowing(std::string_view words) { return scratchModel(learnWordPiece({words})).tokenizer; }

Batch allWindowsOf(const WindowedTexts& texts) {
    return texts.trainingBatch(rowOrder(texts.windows().size(), 0, 0, false));
}

// The tag that each word is trained to give.
QString targetTagsOf(const WindowedTexts& texts, const Strings& tags) {
    const auto targets = allWindowsOf(texts).targets;
    Strings names;
    for (std::size_t i = 0; i < targets.size(); ++i)
        if (targets[i] == 1) names.push_back(tags[i % tags.size()]);
    return join(names, " ").c_str();
}

Example exampleWithSpans(std::string text, Entities entities) {
    return {.text = std::move(text), .line = 7, .annotation = Annotation::of(EntityAnnotation{std::move(entities)})};
}

}

class EntityTaggingTest : public QObject {
    Q_OBJECT

private slots:
    void schemes_data() {
        QTest::addColumn<QString>("tags");
        QTest::addColumn<QString>("chunks");
        QTest::newRow("IOB2") << "B-X I-X B-X O B-Y" << "X0-2 X2-3 Y4-5";
        QTest::newRow("IOB1") << "I-X I-X B-X I-Y" << "X0-2 X2-3 Y3-4";
        QTest::newRow("BIOES") << "B-X I-X E-X S-X S-X" << "X0-3 X3-4 X4-5";
        QTest::newRow("BILOU and BMES") << "B-X L-X U-X B-X M-X E-X" << "X0-2 X2-3 X3-6";
        QTest::newRow("nothing continues an end") << "E-X I-X S-X E-X" << "X0-1 X1-2 X2-3 X3-4";
        QTest::newRow("a type with a dash") << "B-creative-work I-creative-work" << "creative-work0-2";
        QTest::newRow("suffixes") << "X-B X-I X-B" << "X0-2 X2-3";
        QTest::newRow("no type") << "B I O I" << "entity0-2 entity3-4";
    }
    void schemes() {
        QFETCH(QString, tags);
        std::vector<Tag> parsed;
        for (const auto& tag : split(tags.toStdString(), " ")) parsed.push_back(parseTag(tag));
        Strings found;
        for (const auto& chunk : chunksOf(parsed))
            found.push_back(std::format("{}{}-{}", chunk.type, chunk.first, chunk.end));
        QTEST(QString(join(found, " ").c_str()), "chunks");
    }

    void scoresAndMistakes() {
        const auto at = [](std::size_t begin, std::size_t end, const char* type) { return Entity{{begin, end}, type}; };
        const auto report = reportOnEntities(
            {{.text = "é b c d e f g",
              .truth = {at(0, 2, "X"), at(3, 4, "X"), at(5, 8, "Y"), at(9, 10, "Y")},
              .predicted = {at(0, 2, "X"), at(3, 4, "Y"), at(5, 6, "Y"), at(11, 12, "X"), at(13, 14, "Z")}}},
            {"Y", "X"});
        QCOMPARE(report.total.precision(), 1.0 / 5);
        QCOMPARE(report.total.recall(), 1.0 / 4);
        QCOMPARE(report.total.f1(), 2.0 / 9);
        QCOMPARE(report.types.at(1).counts.f1(), 0.5);
        QCOMPARE(report.types.at(2).type, "Z");
        const auto mistakes = mistakesJson(report, 10);
        Strings kinds;
        for (const auto& mistake : mistakes) kinds.push_back(mistake["kind"]);
        QCOMPARE(join(kinds, " "), "wrong_type wrong_bounds missed spurious spurious");
        QCOMPARE(mistakes[1]["true"].dump(), "{\"start\":4,\"end\":7,\"text\":\"c d\",\"label\":\"Y\"}");
    }

    void eachWordIsInTheOneWindowWithTheMostContext() {
        for (int trial = 0; trial < 2000; ++trial) {
            std::mt19937 random(trial);
            const std::size_t capacity = 1 + random() % 24;
            std::vector<std::size_t> starts;
            std::size_t tokens = random() % 3;
            for (auto words = random() % 60; words > 0; --words) {
                starts.push_back(tokens);
                tokens += 1 + random() % (random() % 20 == 0 ? 50 : 3);
            }
            const auto windows = windowsOver(starts, tokens, capacity);
            const auto contextIn = [&](const TokenWindow& window, std::size_t token) -> std::int64_t {
                if (token < window.firstToken || token >= window.endToken) return -1;
                return std::min(window.firstToken == 0 ? tokens : token - window.firstToken,
                                window.endToken == tokens ? tokens : window.endToken - 1 - token);
            };
            std::size_t word = 0;
            std::size_t read = 0;
            for (const auto& window : windows) {
                QVERIFY(window.firstWord == word && window.endWord > word);
                QVERIFY(window.endToken <= tokens && window.endToken - window.firstToken <= capacity);
                read += window.endToken - window.firstToken;
                for (; word < window.endWord; ++word) {
                    QVERIFY(contextIn(window, starts[word]) >= 0);
                    for (const auto& other : windows)
                        QVERIFY(contextIn(window, starts[word]) >= contextIn(other, starts[word]));
                }
            }
            QCOMPARE(word, starts.size());
            QVERIFY(read <= 4 * tokens);
            QVERIFY(tokens > capacity || windows.size() <= 1);
        }
    }

    // The logits stand in for a model that knows a word by the token at its output row.
    void entitiesSurviveTheBordersOfWindows() {
        const auto tokenizer = tokenizerKnowing("the new york");
        const auto tags = tagsOfTypes({"LOC"});
        for (int trial = 0; trial < 40; ++trial) {
            std::mt19937 random(trial);
            std::string text;
            Entities truth;
            for (int i = 0; i < 30; ++i) {
                std::string name = "news";
                for (auto more = random() % 8; more > 0; --more) name += random() % 2 == 0 ? " york" : "  yorked";
                truth.push_back({{text.size(), text.size() + name.size()}, "LOC"});
                text += name + (random() % 2 == 0 ? " " : " the ");
            }
            const Examples rows{exampleWithSpans(text, truth), {.text = " "}, exampleWithSpans(text, truth)};
            const std::int64_t maxLength = 3 + trial;
            const WindowedTexts texts(rows, tokenizer, maxLength, TagSet(tags), {});
            const auto batch = allWindowsOf(texts);
            std::vector<float> logits;
            for (const auto place : batch.outputRows)
                for (const auto* word : {"the", "new", "york"})
                    logits.push_back(batch.tokens[place] == tokenizer.idsOf(word).at(0) ? 1 : 0);
            QCOMPARE(logits, batch.targets);
            for (std::int64_t row = 0; row < batch.rows(); ++row) QVERIFY(batch.lengthOf(row) <= maxLength);

            const auto report = texts.reportOn(rows, logits, {"LOC"});
            QVERIFY(report.total.right == 60 && report.mistakes.empty());
            VERIFY_NEAR(report.rows[2].predicted[5].score, std::exp(1) / (std::exp(1) + 2), 1e-9);
            VERIFY_NEAR(report.loss, std::log(std::exp(1) + 2) - 1, 1e-9);
        }
    }

    void givenTokensAreTrainedAsPlainTextIsRead() {
        const auto tokenizer = tokenizerKnowing("@bo in the u.s.");
        const auto tags = tagsOfTypes({"PER", "LOC"});
        const auto given = examplesOfTags(
            {{.tokens = {"@bo", "in", "U.S.", "\u200b", "the"}, .tags = {"B-PER", "O", "B-LOC", "I-LOC", "I-LOC"}}}, {},
            "");
        const WindowedTexts texts(given, tokenizer, 32, TagSet(tags), {});
        QCOMPARE(targetTagsOf(texts, tags), QString("B-PER I-PER O B-LOC I-LOC I-LOC I-LOC I-LOC"));

        auto logits = allWindowsOf(texts).targets;
        const Examples plain{{.text = given[0].text}};
        const WindowedTexts asPlain(plain, tokenizer, 32, TagSet(tags), {});
        QCOMPARE(asPlain.entitiesOf(plain, logits).at(0).at(0).range.of(given[0].text), "@bo");
        logits[tags.size()] = 9;  // O for "bo", which is not the first word of its token
        QCOMPARE(asPlain.entitiesOf(plain, logits).at(0).at(0).range.of(given[0].text), "@");
        QCOMPARE(texts.reportOn(given, logits, {}).total.f1(), 1.0);
    }

    void spansThatCutAWordAreWidenedAndCounted() {
        const auto tags = tagsOfTypes({"X", "Y"});
        const Examples rows{
            exampleWithSpans("abcd ef gh cafe\u0301", {{{0, 2}, "X"}, {{2, 7}, "Y"}, {{8, 10}, "X"}, {{11, 17}, "Y"}})};
        const WindowedTexts texts(rows, tokenizerKnowing("abcd ef gh cafe"), 32, TagSet(tags), {});
        QCOMPARE(targetTagsOf(texts, tags), QString("B-X B-Y B-X B-Y"));
        Strings warnings;
        warnOfCutWords(texts, "the test rows", warnings);
        VERIFY_HAS(warnings.at(0).c_str(), "cut by 2 spans in the test rows, the first on line 7");
    }

    void aHeadOfAnotherSchemeGetsItsOwnTags() {
        const auto tokenizer = tokenizerKnowing("a");
        const Examples rows{exampleWithSpans("a a a a a", {{{0, 5}, "X"}, {{8, 9}, "X"}})};
        for (const auto& [names, expected] : {std::pair{"S-X E-X I-X B-X O", "B-X I-X E-X O S-X"},
                                              {"O U-X L-X I-X B-X", "B-X I-X L-X O U-X"},
                                              {"O I-X", "I-X I-X I-X O I-X"},
                                              {"X O", "X X X O X"}}) {
            const auto tags = split(names, " ");
            QCOMPARE(targetTagsOf({rows, tokenizer, 32, TagSet(tags), {}}, tags), QString(expected));
        }
    }
};

TRAINYARD_SUITE(EntityTaggingTest)

}

#include "entity_tagging_test.moc"
