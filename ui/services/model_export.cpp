#include "ui/services/model_export.h"

#include "core/base/files.h"
#include "core/base/json.h"
#include "core/base/numbers.h"
#include "core/base/shell.h"
#include "core/config/config_file.h"
#include "core/predict/gguf_export.h"
#include "core/predict/held_out.h"
#include "core/predict/model_card.h"
#include "core/predict/onnx_export.h"
#include "ui/common/text.h"

#include <QObject>
#include <QRegularExpression>

namespace trainyard::ui {
namespace {

namespace fs = std::filesystem;

bool holdsDecoder(const fs::path& folder, const Watcher& watcher) {
    if (isCheckpointFolder(folder))
        if (const auto config = configFrom(readCheckpointInfo(folder).settings); config.task != "auto")
            return config.tunesDecoder();
    return openModelWithoutWeights(folder.string(), "", watcher).spec.isDecoder();
}

// Ollama takes only letters, digits, _ . and - in a name, which has to start with a letter or a digit.
QString ollamaName(const fs::path& file) {
    static const QRegularExpression others("[^a-z0-9_.-]+");
    static const QRegularExpression badStart("^[_.-]+");
    const auto name = toQt(file.stem()).toLower().replace(others, "-").remove(badStart).left(60);
    return name.isEmpty() ? "tuned" : name;
}

QString quotedForShell(const fs::path& path) { return toQt(shellWord(path.string())); }

ExportResult describeGguf(const GgufExport& written) {
    const auto score = written.score ? toQt(written.score->text()) + "\n\n" : QString();
    return {.summary = score + QObject::tr("It takes %1, and lies in %2 with its %3. To chat with it:")
                                   .arg(toQt(formatBytes(fs::file_size(written.file))),
                                        shownPath(written.file.parent_path()), toQt(written.modelfile.filename())),
            .uses = {{"llama.cpp", toQt(written.chatCommand)},
                     {"Ollama", QString("ollama create %1 -f %2 && ollama run %1")
                                    .arg(ollamaName(written.file), quotedForShell(written.modelfile))}},
            .warnings = toQt(written.warnings)};
}

ExportResult describeOnnx(const OnnxExport& written) {
    auto summary = QObject::tr("It takes %1, and lies in %2. Its %3 has Python that runs it.")
                       .arg(toQt(formatBytes(folderSize(written.file.parent_path()))),
                            shownPath(written.file.parent_path().parent_path()), modelCardFileName);
    if (written.score) summary += "\n\n" + toQt(written.score->text());
    return {.summary = summary, .warnings = toQt(written.warnings)};
}

ExportResult describeEncoderFolder(const fs::path& folder, bool isAdapter) {
    const auto summary =
        isAdapter ? QObject::tr("It is the adapter alone, and lies in %1. Its %2 has Python that runs it. To serve it:")
                  : QObject::tr("It is the whole model, and lies in %1. Its %2 has Python that runs it. To serve it:");
    return {.summary = summary.arg(shownPath(folder.parent_path()), modelCardFileName),
            .uses = {{"Trainyard", "trainyard --batch serve " + quotedForShell(folder)}}};
}

ExportResult describeDecoderFolder(const fs::path& folder, bool isAdapter) {
    const auto summary = isAdapter ? QObject::tr("It is the adapter alone, and lies in %1. To use it:")
                                   : QObject::tr("It is the whole model, and lies in %1. To use it:");
    const auto call = toQt(".from_pretrained(" + jsonText(folder.string(), -1)).trimmed() + u')';
    return {.summary = summary.arg(shownPath(folder.parent_path())),
            .uses = {isAdapter ? ExportResult::Use{"peft", "AutoPeftModelForCausalLM" + call}
                               : ExportResult::Use{"transformers", "AutoModelForCausalLM" + call},
                     {"Trainyard", "trainyard --batch chat " + quotedForShell(folder)}}};
}

}

ExportOffer exportOfferFor(const fs::path& source, const Watcher& watcher) {
    using enum ExportForm::Kind;
    ExportOffer offer{.folder = modelFolderOf(source)};
    const auto run = isRunFolder(source) ? source : runOf(offer.folder);
    offer.name = safeFileName(run ? configFrom(readRunInfo(*run).settings).name : offer.folder.filename().string());
    if (offer.name.empty()) offer.name = "model";
    const bool isDecoder = holdsDecoder(offer.folder, watcher);
    offer.hasAdapter = holdsAdapter(offer.folder);
    if (isDecoder)
        for (const auto& precision : ggufPrecisions()) offer.forms.push_back({.kind = Gguf, .precision = precision});
    offer.forms.push_back({.kind = WholeModel});
    if (!isDecoder)
        for (const auto* precision : {"fp32", "int8"}) offer.forms.push_back({.kind = Onnx, .precision = precision});
    if (offer.hasAdapter) offer.forms.push_back({.kind = Adapter});
    return offer;
}

ExportResult writeExport(const ExportRequest& request, const Watcher& watcher) {
    const auto& [folder, changes, form, target] = request;
    LoadedModel model(folder, changes.assignments, watcher);
    if (changes.leastConfidence) model.setLeastConfidence(*changes.leastConfidence);
    if (form.kind == ExportForm::Kind::Gguf)
        return describeGguf(exportGguf(model, target, {.precision = form.precision}, watcher));
    if (form.kind == ExportForm::Kind::Onnx)
        return describeOnnx(exportOnnx(model, target, {.int8 = form.precision == "int8"}, watcher));
    watcher.report({"Writing the weights"});
    const bool isAdapter = form.kind == ExportForm::Kind::Adapter;
    isAdapter ? model.exportAdapterTo(target) : model.exportTo(target);
    return model.model().spec.isDecoder() ? describeDecoderFolder(target, isAdapter)
                                          : describeEncoderFolder(target, isAdapter);
}

}
