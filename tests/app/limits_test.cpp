#include "core/base/files.h"
#include "core/predict/loaded_model.h"
#include "tests/support/process.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

#include <sys/resource.h>

namespace trainyard::tests {
namespace {

std::string repeated(const std::string& piece, int count) { return join(Strings(count, piece), ""); }

std::string numbered(const std::string& piece, int count) {
    std::string text;
    for (int i = 0; i < count; ++i) text += replaced(piece, "#", std::to_string(i));
    return text;
}

// Past either cap the process is killed, and then has no exit code.
void verifyRefusal(const Strings& arguments, const QString& expected) {
    const auto outcome = BatchProcess(arguments, [] {
                             const rlimit memory{4'000'000'000, 4'000'000'000};
                             const rlimit seconds{20, 20};
                             if (isSanitized) return;  // which takes terabytes of addresses, and much longer
                             setrlimit(RLIMIT_AS, &memory);
                             setrlimit(RLIMIT_CPU, &seconds);
                         }).finish();
    VERIFY_HAS(outcome.err, expected);
    QCOMPARE(outcome.code, 2);
}

}

class LimitsTest : public QObject {
    Q_OBJECT

private slots:
    void configurations() {
        std::string laughs = "a0: &a0 [x, x]\n";
        for (int i = 1; i < 60; ++i) laughs += std::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
        const auto echoes =
            "name: &a " + repeated("x", 400'000) + "\ndata: {label_names: [" + repeated("*a,", 150'000) + "]}";
        const Sandbox sandbox;
        for (const auto& [text, expected] :
             {std::pair{repeated("# filler\n", 200'000), "over 1 MB"},
              {repeated("[", 500'000), "more than 32 levels"},
              {laughs, "aliases written out"},
              {echoes, "aliases written out"},
              {",", "stray comma"},
              {"name: caf\xe9", "c.yaml:1: This is not UTF-8 text. Save it as UTF-8."},
              {"data:\n\u00a0train: a\n  text: b", "c.yaml:2: This is not valid YAML, and there is a no-break"},
              {"seed: 1\rseed: 2", "c.yaml:2: seed is repeated"},
              {"format_version: 2", "newer Trainyard"}})
            verifyRefusal({sandbox.write("c.yaml", text)}, expected);
        verifyRefusal({"--param_path", sandbox.write("c.json", repeated("{\"a\":", 150'000))}, "more than 64 levels");
        verifyRefusal({"sweep", "example", "--vary", "seed=1..1000000000000", "--output", sandbox / ""},
                      "limit is 1000");
    }

    void data() {
        const Sandbox sandbox;
        const auto verify = [&](const char* name, const std::string& contents, const char* expected) {
            verifyRefusal({sandbox.configFile(), "--set", "data.train=" + sandbox.write(name, contents).string()},
                          expected);
        };
        verify("a.csv", "text,label\na,x\n" + std::string(11'000'000, 'b') + ",y\n",
               "a.csv:3: A cell in this row is over");
        verify("a.csv", repeated(numbered("c#,", 300'000) + "x\n", 2), "over 25,000 columns");
        verify("a.csv", "text,label\n" + numbered("row,#\n", 200'000), "the limit is 20000");
        verify("a.jsonl", "{\"text\": " + repeated("[", 500'000) + repeated("]", 500'000) + "}", "more than 64 levels");
        verify("a.jsonl", numbered("{\"text\": \"a\", \"key #\": 1}\n", 100'000), "over 25,000 columns");
        std::filesystem::resize_file(sandbox.write("huge.csv", ""), 3'000'000'000);
        verifyRefusal({sandbox.configFile(), "--set", "data.train=" + (sandbox / "huge.csv").string()}, "over 2 GB");
    }

    void modelsAndBatchesThatCannotFit() {
        const Sandbox sandbox;
        const auto model = sandbox / "model";
        LoadedModel(sandbox.train("run").folder).exportTo(model);
        std::filesystem::remove(model / "checkpoint.json");
        const Strings training{sandbox.configFile(), "--set", "model.base=" + model.string()};
        const std::uint64_t headerSize = 20'000'000;
        writeFile(model / "model.safetensors",
                  std::string(reinterpret_cast<const char*>(&headerSize), 8) + std::string(headerSize, ' '));
        verifyRefusal(training, "its header is over 16 MB");

        auto config = readJsonObject(model / "config.json");
        config.update({{"hidden_size", 16384}, {"intermediate_size", 65536}, {"num_hidden_layers", 200}});
        writeFile(model / "config.json", config.dump());
        verifyRefusal(training, "Use LoRA, model.freeze_layers, a smaller model");
        if (isSanitized) return;
        const auto rows = sandbox.write(
            "long.csv",
            "text,label\n" + repeated(repeated("a ", 500) + ",bus\n" + repeated("b ", 500) + ",tram\n", 1000));
        verifyRefusal({sandbox.configFile(), "--set",
                       "data={train: " + rows.string() + ", valid: null, max_length: 512}", "--set",
                       "train.batch_size=2000"},
                      "and train.gradient_accumulation_steps to");
    }
};

TRAINYARD_SUITE(LimitsTest)

}

#include "limits_test.moc"
