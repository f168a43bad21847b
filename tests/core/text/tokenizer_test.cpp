#include "core/base/error.h"
#include "core/base/json.h"
#include "core/text/characters.h"
#include "core/text/tokenizer.h"
#include "tests/support/suite.h"

#include <format>
#include <random>

namespace trainyard::tests {
namespace {

Tokenizer wordPiece() {
    return loadTokenizer({{"vocab.txt", "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nun\n##able\n##a\na\nb\nunable\n##s\n"}});
}

Tokenizer bytePairTokenizer() {
    return loadTokenizer(
        {{"vocab.json", R"({"<s>": 0, "</s>": 2, "a": 4, "b": 5, "c": 6, "Ġ": 7, "bc": 8, "ab": 9, "Ġa": 10})"},
         {"merges.txt", "#version: 0.2\nb c\na b\nĠ a\n"}});
}

// A small BPE tokenizer.json with `changes` merged into it.
Tokenizer declaredTokenizer(const std::string& changes, const std::string& settings = "{}") {
    auto declared =
        Json::parse(R"({"added_tokens": [{"id": 1, "content": "[CLS]", "special": true},)"
                    R"({"id": 2, "content": "[SEP]", "special": true}],)"
                    R"("pre_tokenizer": {"type": "WhitespaceSplit"},)"
                    R"("post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},)"
                    R"("model": {"type": "BPE", "unk_token": "?", "merges": [],)"
                    R"("vocab": {"?": 0, "[CLS]": 1, "[SEP]": 2, "a": 3, "é": 4, "Ġ": 5}}})");
    declared.merge_patch(Json::parse(changes));
    return loadTokenizer({{"tokenizer.json", declared.dump()}, {"tokenizer_config.json", settings}});
}

// Each token as id:begin-end/word.
std::string shownTokens(const std::vector<Token>& tokens) {
    Strings parts;
    for (const auto& token : tokens)
        parts.push_back(std::format("{}:{}-{}/{}", token.id, token.begin, token.end, token.word));
    return join(parts, " ");
}

}

// tests/peer compares real vocabularies with transformers. These cases were worked out from the rules.
class TokenizerTest : public QObject {
    Q_OBJECT

private slots:
    void splitsWords_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("expected");
        QTest::newRow("accents and case") << "Škoda" << "skoda";
        QTest::newRow("Chinese") << "tea喝茶" << "tea 喝 茶";
        QTest::newRow("Unicode punctuation") << "rain—snow" << "rain — snow";
        QTest::newRow("zero-width space") << "ta\u200bble" << "table";
        QTest::newRow("ASCII symbols") << "$5+x\u00a0y\tz" << "$ 5 + x y z";
        QTest::newRow("no final sigma") << "ΟΔΟΣ" << "οδοσ";
    }
    void splitsWords() {
        QFETCH(QString, text);
        QTEST(QString::fromStdString(join(bertWords(text.toStdString(), {}), " ")), "expected");
    }

    void casedModelKeepsAccents() {
        QCOMPARE(bertWords("Škoda", {.lowerCase = false, .stripAccents = false}), Strings{"Škoda"});
    }

    void takesTheLongestPieces() {
        QCOMPARE(wordPiece().encode("Unables una unx a[MASK]b", {}, 99).ids,
                 TokenIds({2, 10, 11, 5, 7, 1, 8, 4, 9, 3}));
        QCOMPARE(wordPiece().encode(std::string(101, 'a'), {}, 200).ids, TokenIds({2, 1, 3}));
    }

    void cutsTheLongerTextFirst() {
        const auto single = wordPiece().encode("a a a a a", {}, 4);
        QCOMPARE(single.ids, TokenIds({2, 8, 8, 3}));
        QVERIFY(single.cut);
        const auto pair = wordPiece().encode("a a a a a a", "b b", 8);
        QCOMPARE(pair.ids, TokenIds({2, 8, 8, 8, 3, 9, 9, 3}));
        QCOMPARE(pair.firstTypeLength, 5);
        QCOMPARE(wordPiece().encode("a a a a", "b b b b", 6).ids, TokenIds({2, 8, 3, 9, 9, 3}));
    }

    void bytePairsMergeByRank() {
        QCOMPARE(bytePairTokenizer().encode("abc abc", "ab", 99).ids, TokenIds({0, 4, 8, 10, 8, 2, 2, 9, 2}));
    }

    void unigramTakesTheLikeliestPieces() {
        const auto tokenizer = loadTokenizer({{"tokenizer.json", R"({
            "added_tokens": [{"id": 0, "content": "<s>"}, {"id": 1, "content": "</s>"}],
            "model": {"unk_id": 2, "vocab": [["<s>", 0], ["</s>", 0], ["<unk>", 0], ["▁", -1], ["▁ab", -9],
                                             ["▁a", -2], ["b", -2]]}})"}});
        QCOMPARE(tokenizer.encode("ab  z", {}, 99).ids, TokenIds({0, 5, 6, 3, 2, 1}));
    }

    void offsetsAreBytesOfTheOriginal() {
        QCOMPARE(shownTokens(wordPiece().tokensOf(" Ünables \u200b茶[MASK]a")),
                 "10:1-8/0 11:8-9/0 1:13-16/1 4:16-22/2 8:22-23/3");
        QCOMPARE(shownTokens(bytePairTokenizer().tokensOf("ab  abc")), "9:0-2/0 7:3-3/1 10:4-5/2 8:5-7/2");
    }

    void splitWordsKeepTheirNumbers() {
        QCOMPARE(shownTokens(wordPiece().tokensOfWords(Strings{"una", "", "a,b"})),
                 "5:0-2/0 7:2-3/0 8:0-1/2 1:1-2/2 9:2-3/2");
        QCOMPARE(shownTokens(bytePairTokenizer().tokensOfWords(Strings{"a", "abc"})), "10:0-1/0 10:0-1/1 8:1-3/1");
    }

    void convertsOffsets() {
        const CharacterOffsets offsets("aé😀b");
        QCOMPARE(offsets.size(), 4U);
        QCOMPARE(offsets.byteOf(3), 7U);
        QCOMPARE(offsets.byteOf(4), 8U);
        QCOMPARE(offsets.characterAt(5), 2U);
        QCOMPARE(offsets.characterAt(8), 4U);
        QVERIFY_THROWS_EXCEPTION(std::out_of_range, offsets.byteOf(5));
    }

    void runsTheDeclaredSteps() {
        QCOMPARE(declaredTokenizer("{}").idsOf("E\u0301"), TokenIds({0, 0}));
        const auto* composing =
            R"({"normalizer": {"type": "Sequence", "normalizers": [{"type": "NFC"}, {"type": "Lowercase"}]}})";
        QCOMPARE(declaredTokenizer(composing).idsOf("E\u0301"), TokenIds({4}));
        QCOMPARE(declaredTokenizer(R"({"pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": true}})").idsOf("a"),
                 TokenIds({5, 3}));
    }

    void bertTemplateOverBytePairs() {
        const auto pair = declaredTokenizer("{}", R"({"model_input_names": ["token_type_ids"]})").encode("a", "é", 9);
        QCOMPARE(pair.ids, TokenIds({1, 3, 2, 4, 2}));
        QCOMPARE(pair.firstTypeLength, 3);
        QCOMPARE(declaredTokenizer("{}").encode("a", "é", 9).firstTypeLength, 5);
    }

    void wrapsAsTheTemplateSays() {
        QCOMPARE(wordPiece().wrap(TokenIds{8, 9}).ids, TokenIds({2, 8, 9, 3}));
        QCOMPARE(wordPiece().prefixLength(), 1);
        const auto bare = declaredTokenizer(R"({"post_processor": null})");
        QCOMPARE(bare.wrap(TokenIds{3}).ids, TokenIds({3}));
        QCOMPARE(bare.prefixLength(), 0);
        QCOMPARE(bare.specialCount(true), 0);
        QCOMPARE(bare.encode("", {}, 9).ids.size(), 1U);
    }

    void aMarkerThatIsTurnedOffIsPlainText() {
        auto tokenizer = declaredTokenizer(R"({"model": {"ignore_merges": true}})");
        QCOMPARE(tokenizer.idsOf("[SEP]"), TokenIds({2}));
        tokenizer.addedTokens.clear();
        QCOMPARE(tokenizer.idsOf("[SEP]"), TokenIds(5, 0));
    }

    void offsetsHoldForAnyBytes() {
        const auto composing = declaredTokenizer(
            R"({"normalizer": {"type": "NFKC"},)"
            R"("pre_tokenizer": {"type": "Metaspace", "replacement": "Ġ", "prepend_scheme": "first"}})");
        const Strings parts{"a",    "e",        " ",  "\u0301", "\u0323", "ﬁ", "茶",
                            "\xff", "\xe8\x8c", "\t", "[SEP]",  "</s>",   "'"};
        std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same texts in every run
        for (const auto& tokenizer : {wordPiece(), bytePairTokenizer(), composing}) {
            for (int round = 0; round < 200; ++round) {
                std::string text;
                for (auto count = random() % 9; count > 0; --count) text += parts[random() % parts.size()];
                const CharacterOffsets characters(text);
                TokenIds ids;
                for (const auto& token : tokenizer.tokensOf(text)) {
                    QVERIFY(token.begin <= token.end);
                    for (const auto byte : {token.begin, token.end})
                        QCOMPARE(characters.byteOf(characters.characterAt(byte)), byte);
                    ids.push_back(token.id);
                }
                QCOMPARE(ids, tokenizer.idsOf(text));
            }
        }
    }

    void refusesByName_data() {
        QTest::addColumn<QString>("changes");
        QTest::addColumn<QString>("settings");
        QTest::addColumn<QString>("named");
        const auto row = [](const char* named, const char* changes, const char* settings = "{}") {
            QTest::newRow(named) << changes << settings << named;
        };
        row("BertJapaneseTokenizer", "{}", R"({"tokenizer_class": "BertJapaneseTokenizer"})");
        row("needs a WordPiece", "{}", R"({"tokenizer_class": "BertTokenizer"})");
        row("Nmt", R"({"normalizer": {"type": "Sequence", "normalizers": [{"type": "NFC"}, {"type": "Nmt"}]}})");
        row("locale", R"({"normalizer": {"type": "Lowercase", "locale": "tr"}})");
        row("map is damaged", R"({"normalizer": {"type": "Precompiled", "precompiled_charsmap": "AAEAAAAA"}})");
        row("UnicodeScripts", R"({"pre_tokenizer": {"type": "UnicodeScripts"}})");
        row("Halved", R"({"pre_tokenizer": {"type": "Punctuation", "behavior": "Halved"}})");
        row("\\h", R"({"pre_tokenizer": {"type": "Split", "pattern": {"Regex": "\\h+"}}})");
        row("[z-a]", R"({"pre_tokenizer": {"type": "Split", "pattern": {"Regex": "[z-a]"}}})");
        row("WordLevel", R"({"model": {"type": "WordLevel"}})");
        row("dropout", R"({"model": {"dropout": 0.1}})");
        row("negative id", R"({"model": {"vocab": {"a": -3}}})");
        row("XlnetProcessing", R"({"post_processor": {"type": "XlnetProcessing"}})");
        row("sets pair",
            R"({"post_processor": {"type": "TemplateProcessing", "cls": null, "sep": null,)"
            R"("single": [{"Sequence": {"id": "A", "type_id": 0}}],)"
            R"("pair": [{"Sequence": {"id": "A", "type_id": 0}}, {"Sequence": {"id": "B", "type_id": 2}}]}})");
        row("CTC", R"({"decoder": {"type": "CTC"}})");
    }
    void refusesByName() {
        QFETCH(QString, changes);
        QFETCH(QString, settings);
        QFETCH(QString, named);
        const auto load = [&] { declaredTokenizer(changes.toStdString(), settings.toStdString()); };
        VERIFY_HAS(errorOf<std::invalid_argument>(load), named);
    }

    void theModelMayNameTheClass() {
        const auto load = [] { loadTokenizer({{"vocab.txt", "a\n"}}, {.tokenizerClass = "BertJapaneseTokenizer"}); };
        VERIFY_HAS(errorOf<std::invalid_argument>(load), "BertJapaneseTokenizer");
    }

    void aRunawayPatternGivesUp() {
        const auto tokenizer =
            declaredTokenizer(R"({"pre_tokenizer": {"type": "Split", "pattern": {"Regex": "(a+)+b"}}})");
        VERIFY_HAS(errorOf<InputError>([&] { tokenizer.idsOf(std::string(60, 'a')); }), "gave up");
    }

    void refusesMissingFiles() {
        VERIFY_HAS(errorOf<std::invalid_argument>([] { loadTokenizer({}); }), "no WordPiece");
        VERIFY_HAS(errorOf<std::invalid_argument>([] { loadTokenizer({{"vocab.txt", "[UNK]\n"}}); }), "lacks [CLS]");
    }
};

TRAINYARD_SUITE(TokenizerTest)

}

#include "tokenizer_test.moc"
