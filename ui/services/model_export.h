#pragma once

#include "core/base/strings.h"
#include "core/base/watcher.h"

#include <QStringList>

#include <optional>

// What a model can be exported as, and the writing of it. Call these off the GUI thread.
// Errors are InputError, or Stopped.
namespace trainyard::ui {

struct ExportForm {
    enum class Kind { WholeModel, Adapter, Gguf, Onnx };

    Kind kind = Kind::WholeModel;
    std::string precision;  // one of ggufPrecisions(), or for ONNX fp32 or int8
};

struct ExportOffer {
    std::filesystem::path folder;  // of the checkpoint
    std::vector<ExportForm> forms;
    std::string name;  // to start a file's name with
    bool hasAdapter = false;
};

// What the user has set on the Model page.
struct ExportChanges {
    Strings assignments;
    std::optional<double> leastConfidence;  // 0 takes the model's own away
};

struct ExportRequest {
    std::filesystem::path folder;  // of the checkpoint
    ExportChanges changes;
    ExportForm form;
    std::filesystem::path target;
};

struct ExportResult {
    // A line that runs the export, ready to paste.
    struct Use {
        QString program;
        QString command;
    };

    QString summary;
    QList<Use> uses;
    QStringList warnings;
};

// `source` is a checkpoint, or a run for its best checkpoint. It loads no weights.
ExportOffer exportOfferFor(const std::filesystem::path& source, const Watcher& watcher);

ExportResult writeExport(const ExportRequest& request, const Watcher& watcher);

}
