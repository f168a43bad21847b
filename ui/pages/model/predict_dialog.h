#pragma once

#include "core/predict/prediction_table.h"
#include "core/tasks/file_use.h"
#include "ui/services/background.h"

#include <QDialog>
#include <QElapsedTimer>

class QCheckBox;
class QDoubleSpinBox;
class QLabel;
class QProgressBar;

namespace trainyard::ui {

class Banner;
class Exporter;
class ImportView;
class Notifier;
class PredictionPreview;

// Predicts a file: how it is read, the first rows as they will be saved, and the saving. The window stays usable
// beside it. Closing it deletes it.
class PredictDialog final : public QDialog {
    Q_OBJECT

public:
    struct Request {
        FileRequest data;
        std::filesystem::path model;
        Strings assignments;  // such as the threshold
        std::optional<double> leastConfidence;
    };

    PredictDialog(QWidget* parent, Exporter& exporter, Notifier& notifier, Request request);
    ~PredictDialog() override;

    // While it saves, this stops that, and the dialog stays.
    void reject() override;
    void done(int result) override;

private:
    struct Source;

    void layOut();
    void followImport();
    void openWith(const Strings& assignments);
    void dropSource(const std::function<void()>& then);
    void previewMore();
    void showPreview();
    void showProblem(const Problem& problem);
    void showProgress(const Progress& progress);
    void refreshControls();
    PredictionOptions options() const;
    void save();
    void finishSaving(const std::filesystem::path& file, std::int64_t unsureRows, const Strings& warnings);

    Exporter& m_exporter;
    Notifier& m_notifier;
    Request m_request;
    std::optional<ImportedFile> m_imported;
    std::optional<Strings> m_openedWith;     // the assignments of m_source, or of the one that is loading
    std::shared_ptr<const Source> m_source;  // predicts only on the background thread
    std::vector<PredictedRows> m_previewed;
    QElapsedTimer m_previewTime;
    bool m_isSaving = false;

    Banner* m_banner;
    ImportView* m_import;
    QWidget* m_choices;
    QLabel* m_leastTitle;
    QDoubleSpinBox* m_least;
    QCheckBox* m_probabilities;
    PredictionPreview* m_preview;
    QLabel* m_status;
    QProgressBar* m_bar;
    QPushButton* m_save;
    QPushButton* m_close;
    // Not the background's own, which would drop the answer of a save that ends before it can stop.
    std::stop_source m_stop;
    Background m_formatting;  // so that a choice shows at once, while the model is still answering
    Background m_background;
};

}
