#pragma once

#include "core/train/model_speed.h"
#include "ui/common/data_table.h"
#include "ui/services/background.h"

#include <QDialog>

#include <set>

namespace trainyard::ui {

// Lists base models with their size and languages, and times each on this machine while it is open.
class ModelPicker : public QDialog {
    Q_OBJECT

public:
    struct Request {
        Config config;
        std::string current;  // the base model in effect
        bool decoders = false;
        bool mayTime = true;  // false while a run is training, which would spoil the timings
    };

    explicit ModelPicker(QWidget* parent);

    // Nothing if the user cancels. The timings are kept for the next time.
    std::optional<std::string> pick(const Request& request);

private:
    void measure();
    void showModels();
    void showSelection();
    Cell speedCell(const std::string& name) const;

    Request m_request;
    std::map<std::string, double> m_speeds;
    std::set<std::string> m_downloaded;
    QString m_speedsBasis;
    bool m_timing = false;
    TableOf<CatalogueEntry>* m_table;
    QLabel* m_remark;
    QLabel* m_note;
    QPushButton* m_use = nullptr;
    std::shared_ptr<ModelSpeeds> m_timer = std::make_shared<ModelSpeeds>();  // works only on the background thread
    Background m_background;
};

}
