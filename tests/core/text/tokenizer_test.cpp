#include "core/text/tokenizer.h"
#include "tests/support/suite.h"

namespace trainyard::tests {
namespace {

Tokenizer wordPiece() {
    return loadTokenizer({{"vocab.txt", "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nun\n##able\n##a\na\nb\nunable\n##s\n"}});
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
        const auto tokenizer = loadTokenizer(
            {{"vocab.json", R"({"<s>": 0, "</s>": 2, "a": 4, "b": 5, "c": 6, "Ġ": 7, "bc": 8, "ab": 9, "Ġa": 10})"},
             {"merges.txt", "#version: 0.2\nb c\na b\nĠ a\n"}});
        QCOMPARE(tokenizer.encode("abc abc", "ab", 99).ids, TokenIds({0, 4, 8, 10, 8, 2, 2, 9, 2}));
    }

    void unigramTakesTheLikeliestPieces() {
        const auto tokenizer = loadTokenizer({{"tokenizer.json", R"({
            "added_tokens": [{"id": 0, "content": "<s>"}, {"id": 1, "content": "</s>"}],
            "model": {"unk_id": 2, "vocab": [["<s>", 0], ["</s>", 0], ["<unk>", 0], ["▁", -1], ["▁ab", -9],
                                             ["▁a", -2], ["b", -2]]}})"}});
        QCOMPARE(tokenizer.encode("ab  z", {}, 99).ids, TokenIds({0, 5, 6, 3, 2, 1}));
    }

    void refusesMissingFiles() {
        VERIFY_HAS(errorOf<std::invalid_argument>([] { loadTokenizer({}); }), "no WordPiece");
        VERIFY_HAS(errorOf<std::invalid_argument>([] { loadTokenizer({{"vocab.txt", "[UNK]\n"}}); }), "lacks [CLS]");
    }
};

TRAINYARD_SUITE(TokenizerTest)

}

#include "tokenizer_test.moc"
