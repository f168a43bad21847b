#include "core/base/files.h"
#include "core/predict/gguf_export.h"
#include "core/predict/loaded_model.h"
#include "core/predict/onnx_export.h"
#include "tests/support/process.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

#include <format>

namespace trainyard::tests {

// The formats of export, and what they leave in a folder.
class ExportTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() {
        std::string rows;
        for (int row = 0; row < 24; ++row)
            rows += std::format("{{\"prompt\": \"say {0}\", \"completion\": \"it is {0}\"}}\n", row);
        m_run = m_sandbox / "chat";
        const auto trained =
            batch({"train", m_sandbox.write("rows.jsonl", rows), "--output", m_run, "--set", "task=chat", "--set",
                   "model.base=scratch/tiny", "--set", "train.epochs=1", "--set", "generation.max_new_tokens=4"});
        QVERIFY2(trained.code == 0, qPrintable(trained.err));
    }

    void nameOrFlagChoosesGguf() {
        const Sandbox folder;
        const auto json = batch({"export", m_run, "--output", folder / "new/m.GGUF", "--json"}).json();
        QCOMPARE(json["output"].get<std::string>(), (folder / "new/m.GGUF").string());
        QCOMPARE(json["modelfile"].get<std::string>(), (folder / "new/Modelfile").string());
        QVERIFY(readFile(folder / "new/m.GGUF").starts_with("GGUF\x03"));
        QVERIFY(readFile(folder / "new/Modelfile").starts_with("FROM ./m.GGUF\nTEMPLATE"));

        QCOMPARE(batch({"export", m_run, "--format", "gguf", "--quantize", "Q8_0", "--output", folder / "new/q"}).code,
                 0);
        QCOMPARE_LT(file_size(folder / "new/q"), file_size(folder / "new/m.GGUF"));
        QCOMPARE(namesIn(folder / "new"),
                 (std::set<std::string>{"Modelfile", "m.GGUF", "m.GGUF.md", "q", "q.Modelfile", "q.md"}));
    }

    void assignedSettingsReachTheModelfileAndTheCommand() {
        const Sandbox folder;
        const auto outcome =
            batch({"export", m_run, "--output", folder / "it's.gguf", "--set", "data.system=Say <|im_end|>", "--set",
                   "generation={temperature: 0.5, top_p: 0.9, stop: [END]}"});
        VERIFY_HAS(outcome.out, "/it'\\''s.gguf' --temp 0.5 --top-p 0.9 --top-k 0 --min-p 0\n");
        VERIFY_HAS(outcome.err, "The system prompt has <|im_end|>");
        VERIFY_HAS(outcome.err, "cannot hold generation.stop");
        const auto modelfile = QString::fromStdString(readFile(folder / "Modelfile"));
        VERIFY_HAS(modelfile, "SYSTEM \"\"\"Say <|im_end|>\"\"\"\n");
        VERIFY_HAS(modelfile, "PARAMETER stop END\nPARAMETER temperature 0.5\nPARAMETER top_p 0.9\n");
    }

    void whatCannotBeWrittenIsRefused() {
        const Sandbox folder;
        const auto encoder = m_sandbox.train("encoder").folder.string();
        const std::vector<std::pair<Strings, const char*>> cases{
            {{m_run, "--output", folder / "m", "--format", "onnx"}, "ONNX is for encoders"},
            {{m_run, "--output", folder / "m", "--format", "tflite"}, "--format tflite is not available"},
            {{encoder, "--output", folder / "m", "--quantize", "int8"}, "only for ONNX"},
            {{encoder, "--output", folder / "m", "--format", "onnx", "--quantize", "q8_0"}, "only for GGUF"},
            {{encoder, "--output", folder / "m", "--format", "onnx", "--data", "rows.csv"},
             "only for scoring a quantized"},
            {{encoder, "--output", folder / "m", "--format", "onnx", "--quantize", "int8", "--data", "none.csv"},
             "none.csv"},
            {{encoder, "--output", folder / "m.onnx"}, "In the format onnx"},
            {{encoder, "--output", m_run, "--format", "onnx"}, "Something is here already"},
            {{encoder, "--output", m_run, "--format", "tensorboard"}, "Something is here already"},
            {{encoder + "/checkpoints/last", "--output", folder / "m", "--format", "tensorboard"},
             "only a run has curves"},
            {{m_run, "--output", folder / "m.gguf", "--quantize", "int8"}, "--quantize int8 is not available"},
            {{m_run, "--output", folder / "m", "--quantize", "q8_0"}, "only for GGUF"},
            {{m_run, "--output", folder / "m.onnx", "--format", "gguf"}, "End it in .gguf"},
            {{m_run, "--output", folder / "m.gguf", "--format", "transformers"}, "An export is a folder"},
            {{m_run, "--output", folder / "a\"\"\".gguf"}, "cannot refer to this name"},
            {{encoder, "--output", folder / "m", "--format", "peft"}, "adapter"},
            {{encoder, "--output", folder / "m.gguf"}, "this is an encoder"}};
        for (auto [arguments, message] : cases) {
            arguments.insert(arguments.begin(), "export");
            const auto outcome = batch(arguments);
            VERIFY_HAS(outcome.err, message);
            QCOMPARE(outcome.code, 2);
        }
        QVERIFY(namesIn(folder / "").empty());
    }

    void peftFormatIsOnlyTheAdapter() {
        const auto run = m_sandbox.train("lora", {"model.lora.enabled=true"}).folder;
        QCOMPARE(batch({"export", run, "--format", "peft", "--output", m_sandbox / "adapter"}).code, 0);
        const auto names = namesIn(m_sandbox / "adapter");
        QVERIFY(names.contains("adapter_model.safetensors") && !names.contains("model.safetensors"));
    }

    void aCardMayBeEditedAndAStoppedOnnxExportLeavesNothing() {
        const Sandbox folder;
        LoadedModel model(m_sandbox.train("edited").folder);
        std::stop_source stop;
        const Watcher stopping{stop.get_token(), [&](const Progress&) { stop.request_stop(); }};
        VERIFY_HAS(errorOf<Stopped>([&] { exportOnnx(model, folder / "onnx", {}, stopping); }), "Stopped");
        QVERIFY(namesIn(folder / "").empty());
        model.exportTo(folder / "model");
        folder.write("model/README.md", "Mine");
        QCOMPARE(LoadedModel(folder / "model").labels().names, model.labels().names);
    }

    void nothingIsOverwritten() {
        const Sandbox folder;
        LoadedModel model(m_run);
        for (const auto* name : {"taken.gguf", "Modelfile", "m.Modelfile"}) folder.write(name, "mine");
        std::filesystem::create_symlink(folder / "elsewhere", folder / "link.gguf");
        for (const auto* name : {"taken.gguf", "link.gguf"})
            VERIFY_HAS(errorOf([&] { exportGguf(model, folder / name, {"f16"}); }), "Something is here already");
        const Watcher rival{.onProgress = [&](const Progress&) { folder.write("late.gguf", "mine"); }};
        VERIFY_HAS(errorOf([&] { exportGguf(model, folder / "late.gguf", {"f16"}, rival); }),
                   "Something is here already");
        for (int again = 0; again < 2; ++again) {
            QCOMPARE(exportGguf(model, folder / "m.gguf", {"f16"}).modelfile, folder / "m-2.Modelfile");
            remove(folder / "m.gguf");
        }
        for (const auto* name : {"taken.gguf", "late.gguf", "Modelfile", "m.Modelfile"})
            QCOMPARE(readFile(folder / name), "mine");
        QCOMPARE(namesIn(folder / "").size(), 7U);
    }

    void progressEndsAtTheTotalAndAStopLeavesNothing() {
        const Sandbox folder;
        LoadedModel model(m_run);
        std::stop_source stop;
        const Watcher stopping{stop.get_token(), [&](const Progress&) { stop.request_stop(); }};
        VERIFY_HAS(errorOf<Stopped>([&] { exportGguf(model, folder / "m.gguf", {"q4_k_m"}, stopping); }), "Stopped");
        QVERIFY(namesIn(folder / "").empty());

        Progress last;
        const auto keepWriting = [&](const Progress& now) {
            if (now.task.starts_with("Writing")) last = now;
        };
        exportGguf(model, folder / "m.gguf", {"q4_k_m"}, {.onProgress = keepWriting});
        QVERIFY(last.done > 0 && last.done == last.total);
    }

    void stopWhileScoringLeavesNothing() {
        const Sandbox folder;
        LoadedModel model(m_run);
        std::stop_source stop;
        const auto stopOnceWritten = [&](const Progress&) {
            if (exists(folder / "m.gguf")) stop.request_stop();
        };
        VERIFY_HAS(errorOf<Stopped>(
                       [&] { exportGguf(model, folder / "m.gguf", {"q8_0"}, {stop.get_token(), stopOnceWritten}); }),
                   "Stopped");
        QVERIFY(namesIn(folder / "").empty());
    }

private:
    Sandbox m_sandbox;
    std::string m_run;
};

TRAINYARD_SUITE(ExportTest)

}

#include "export_test.moc"
