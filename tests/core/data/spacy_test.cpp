#include "core/base/files.h"
#include "core/data/readers/spacy_strings.h"
#include "core/data/table.h"
#include "core/tasks/entities/token_rows.h"
#include "tests/support/data_files.h"
#include "tests/support/gzipped.h"
#include "tests/support/suite.h"

namespace trainyard::tests {
namespace {

std::filesystem::path savedBySpacy(const std::string& name) {
    return TRAINYARD_SOURCE_DIR "/tests/core/data/spacy/" + name + ".spacy";
}

// "text: words=type, words=type, ;" for each row.
QString entitiesByRow(const Dataset& dataset) {
    std::string listed;
    for (const auto& row : dataset.train) {
        listed += row.text + ": ";
        for (const auto& entity : entityAnnotationOf(row).entities)
            listed += std::format("{}={}, ", entity.range.of(row.text), entity.type);
        listed += ";";
    }
    return QString::fromStdString(listed);
}

// One document of `tokens` times the same word.
Json docBinOf(const std::string& word, std::uint32_t tokens) {
    const auto bytesOf = [](auto number, std::size_t times) {
        const auto one = std::bit_cast<std::array<std::uint8_t, sizeof number>>(number);
        std::vector<std::uint8_t> all;
        for (std::size_t i = 0; i < times; ++i) all.insert(all.end(), one.begin(), one.end());
        return Json::binary(all);
    };
    return {{"attrs", {spacyIdOf("ORTH")}},
            {"tokens", bytesOf(spacyIdOf(word), tokens)},
            {"spaces", bytesOf(false, tokens)},
            {"lengths", bytesOf(tokens, 1)},
            {"strings", {word}}};
}

Table tableOfDocBin(const Json& message) {
    const Sandbox sandbox;
    std::string bytes;
    Json::to_msgpack(message, bytes);
    return readTable(sandbox.write("a.spacy", gzipped(bytes)), {});
}

}

// spaCy's binary files.
class SpacyTest : public QObject {
    Q_OBJECT

private slots:
    // "agent", "number", "X", "_" and most of the types are among spaCy's symbols, and have no hash.
    void readsEntities() {
        const auto dataset = loadTrainingFile(savedBySpacy("entities"));
        QCOMPARE(dataset.task, "entities");
        QCOMPARE(entitiesByRow(dataset), "Zoë 🚲 met the agent of New York, USA.: Zoë=PERSON, New York=GPE, USA=GPE, ;"
                                         "Mark number X _  ORG twice: ;"
                                         "Ask Oslo Bergen internationalisation: Oslo=stop, Bergen=stop, ;");
    }

    void readsCategories() {
        const auto one = loadTrainingFile(savedBySpacy("one-label"));
        QCOMPARE(one.task, "single_label");
        QCOMPARE(labelledRowsOf(one), "one=bus;two, more=tram;");
        QCOMPARE(labelledRowsOf(loadTrainingFile(savedBySpacy("several-labels"))), "one=bus;two=bus+tram;");
    }

    void warnsOfTokensWithNoAnnotation() {
        const auto dataset = loadTrainingFile(savedBySpacy("partly-annotated"));
        QCOMPARE(entitiesByRow(dataset), "to Oslo by tram: Oslo=GPE, ;");
        VERIFY_HAS(warningsOf(dataset), "no entity annotation count as outside any entity, in 1 document");
    }

    void spanGroupsAreRefusedForTrainingButCanBePredicted() {
        VERIFY_HAS(errorOf([] { loadTrainingFile(savedBySpacy("span-groups")); }), "Put them in doc.ents");
        Strings warnings;
        QCOMPARE(loadTexts(savedBySpacy("span-groups"), {.text = {"text"}}, warnings).at(0).text, "to Oslo");
    }

    void refusesFileThatIsCutShort() {
        const Sandbox sandbox;
        const auto file = sandbox.write("a.spacy", readFile(savedBySpacy("entities")).substr(0, 300));
        VERIFY_HAS(errorOf([&] { readTable(file, {}); }), "damaged");
    }

    void refusesPartsThatDoNotFit() {
        const auto whole = docBinOf("ab", 2);
        QCOMPARE(tableOfDocBin(whole).columns.at(0).cells, Strings{"abab"});
        for (const auto& other : {docBinOf("cd", 1), docBinOf("cd", 3)}) {
            for (const auto* part : {"tokens", "spaces", "lengths", "strings"}) {
                auto mixed = whole;
                mixed[part] = other[part];
                VERIFY_HAS(errorOf([&] { tableOfDocBin(mixed); }), "do not fit together");
            }
        }
        VERIFY_HAS(errorOf([] { tableOfDocBin(docBinOf("\xff", 1)); }), "damaged");
    }

    void refusesSmallFileThatStandsForTooMuch() {
        VERIFY_HAS(errorOf([] { tableOfDocBin(docBinOf(std::string(100'000, 'a'), 4000)); }), "over 300 MB");
        const Sandbox sandbox;
        const auto nested = sandbox.write("a.spacy", gzipped(std::string(1'000'000, '\x91')));
        VERIFY_HAS(errorOf([&] { readTable(nested, {}); }), "damaged");
    }
};

TRAINYARD_SUITE(SpacyTest)

}

#include "spacy_test.moc"
