#include "core/base/files.h"
#include "core/tasks/loading.h"
#include "tests/support/gzipped.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

#include <rapidcheck.h>

namespace trainyard::tests {
namespace {

const Strings texts{"so, good",  "a 12\" pizza; cold", "two\nlines", "N/A",
                    "tab\there", "naïve 茶",           "=1+1",       "plain | bar"};

bool chance() { return *rc::gen::arbitrary<bool>(); }

// The rows as some spreadsheet or script might save them. Row r has the label labels[r % 2].
std::string saved(const Strings& labels) {
    const auto delimiter = *rc::gen::element<std::string>(",", ";", "\t", "|");
    const auto newline = *rc::gen::element<std::string>("\n", "\r\n", "\r");
    const auto padding = chance() ? delimiter + delimiter : "";
    const bool quotesAll = chance();
    const bool labelFirst = chance();
    const auto line = [&](std::string text, std::string label) {
        for (auto* cell : {&text, &label})
            if (quotesAll || cell->find_first_of(delimiter + "\"\n") != std::string::npos)
                *cell = '"' + replaced(*cell, "\"", "\"\"") + '"';
        return (labelFirst ? label + delimiter + text : text + delimiter + label) + padding + newline;
    };
    std::string file = chance() ? "\ufeff" : "";
    if (chance())
        file += "Export of 3 May" + (chance() ? delimiter + padding : "") + newline + (chance() ? newline : "");
    file += chance() ? line("text", "label") : line(" Text ", "LABEL");
    for (std::size_t row = 0; row < texts.size(); ++row) {
        file += line(texts[row], labels[row % 2] + (chance() ? " " : ""));
        if (*rc::gen::inRange(0, 6) == 1) file.append(chance() ? delimiter : "").append(padding).append(newline);
    }
    return chance() ? file : file.substr(0, file.size() - newline.size());
}

}

class VariationsTest : public QObject {
    Q_OBJECT

private slots:
    void anyMixtureOfHabitsReadsAsTheCleanFile() {
        const Sandbox sandbox;
        QVERIFY(rc::check([&] {
            const auto [written, read] =
                *rc::gen::element(std::pair<Strings, Strings>{{"no", "yes"}, {"no", "yes"}},
                                  std::pair<Strings, Strings>{{"0.0", "1.0"}, {"0", "1"}},
                                  std::pair<Strings, Strings>{{"FALSE", "TRUE"}, {"false", "true"}});
            const auto name = *rc::gen::element<std::string>("a.csv", "a.tsv", "a.TXT", "a.csv.gz");
            const auto contents = saved(written);
            RC_LOG() << contents;
            Config config{.data = {.train = sandbox.write(name, name.ends_with("gz") ? gzipped(contents) : contents),
                                   .validFraction = 0}};
            if (chance()) config.data.text = {Column("text")};
            const auto dataset = loadDataset(config);
            RC_ASSERT(dataset.labels.names == read && dataset.train.size() == texts.size());
            for (std::size_t row = 0; row < texts.size(); ++row)
                RC_ASSERT(dataset.train[row].text == texts[row] &&
                          dataset.train[row].labels == std::vector{static_cast<int>(row % 2)});
        }));
    }

    void labelsMatchAcrossFilesWhateverSavedThem() {
        const Sandbox sandbox;
        const auto dataset =
            loadDataset({.data = {.train = sandbox.write("a.csv", "text,label\na,0\nb,1.0\nc,1\n"),
                                  .valid = sandbox.write("b.jsonl", R"({"text": "d", "label": 1.0})")}});
        QCOMPARE(dataset.labels.names, (Strings{"0", "1"}));
        QCOMPARE(dataset.valid.at(0).labels, std::vector{1});
    }
};

TRAINYARD_SUITE(VariationsTest)

}

#include "variations_test.moc"
