#include "ui/pages/experiment/model_picker.h"

#include "core/base/numbers.h"
#include "core/models/model_source.h"
#include "ui/common/text.h"
#include "ui/common/widgets.h"

#include <QDialogButtonBox>
#include <QPushButton>

#include <cmath>

namespace trainyard::ui {
namespace {

Cell measureCell(const QString& text, std::optional<double> order) {
    return {.text = text, .order = order ? QVariant(*order) : QVariant(), .numeric = true};
}

Cell parametersCell(const CatalogueEntry& model) {
    const auto count = model.parameters();
    if (!count) return measureCell(ModelPicker::tr("tiny"), 0);
    const auto millions = static_cast<double>(*count) / 1e6;
    return measureCell(ModelPicker::tr("%L1 million").arg(std::llround(millions)), millions);
}

// A short timing is good for no more.
std::int64_t toTwoDigits(double value) {
    const double unit = std::pow(10, std::floor(std::log10(value)) - 1);
    return std::llround(std::round(value / unit) * unit);
}

}

ModelPicker::ModelPicker(QWidget* parent)
    : QDialog(parent), m_table(new TableOf<CatalogueEntry>("baseModels", tr("Base models"))),
      m_remark(wrapping(makeLabel())), m_note(wrapping(makeLabel({}, Tone::Muted))) {
    const int unit = fontMetrics().height();
    setObjectName("modelPicker");
    setWindowTitle(tr("Choose a Base Model"));
    m_remark->setObjectName("modelRemark");
    m_remark->setAlignment(Qt::AlignTop);
    m_remark->setMinimumHeight(unit * 3);
    m_note->setObjectName("speedNote");
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    m_use = buttons->addButton(tr("&Use This Model"), QDialogButtonBox::AcceptRole);
    m_use->setObjectName("useModel");

    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_table, 1);
    layout->addWidget(m_remark);
    layout->addWidget(m_note);
    layout->addWidget(buttons);
    m_use->setDefault(true);
    resize(unit * 54, unit * 30);

    connect(m_table, &DataTable::picked, this, &ModelPicker::showSelection);
    connect(m_table, &DataTable::doubleClicked, m_use, &QPushButton::click);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(&m_background, &Background::failed, this, [this](const Problem& problem) {
        m_background.cancel();
        m_timing = false;
        m_note->setText(tr("The models could not be timed. %1").arg(withoutPlace(problem)));
        showModels();
    });
}

std::optional<std::string> ModelPicker::pick(const Request& request) {
    m_request = request;
    const auto& train = request.config.train;
    const auto basis =
        toQt(train.device + ' ' + train.precision) + QString(" %1 %2").arg(train.threads).arg(request.decoders ? 1 : 0);
    if (std::exchange(m_speedsBasis, basis) != basis) m_speeds.clear();
    m_timing = request.mayTime;
    const auto speed = m_timing ? tr("The speed is that of training, timed on this machine with no download.")
                                : tr("Models are not timed while a run is training.");
    m_note->setText(speed + ' ' + tr("For another model, type its Hugging Face name or its folder into the field."));
    showModels();
    m_table->selectKeys({toQt(request.current)});
    m_table->setFocus();
    showSelection();
    measure();
    const bool accepted = exec() == QDialog::Accepted;
    m_background.cancel();
    const auto model = m_table->selected();
    return accepted && model ? std::optional(model->name) : std::nullopt;
}

void ModelPicker::measure() {
    const auto& models = modelCatalogue(m_request.decoders);
    m_background.run(
        [&models](const Watcher&) {
            std::set<std::string> downloaded;
            for (const auto& model : models)
                if (!needsDownload(model.name)) downloaded.insert(model.name);
            return downloaded;
        },
        [this](const std::set<std::string>& downloaded) {
            m_downloaded = downloaded;
            showModels();
        });
    for (const auto& model : models) {
        if (!m_timing || m_speeds.contains(model.name)) continue;
        m_background.run([&model, timer = m_timer, config = m_request.config](
                             const Watcher& watcher) { return timer->tokensPerSecond(model, config, watcher); },
                         [this, &model](double speed) {
                             m_speeds[model.name] = speed;
                             showModels();
                         });
    }
}

Cell ModelPicker::speedCell(const std::string& name) const {
    const auto speed = m_speeds.find(name);
    if (speed == m_speeds.end()) return m_timing ? measureCell(tr("timing…"), std::nullopt) : countCell(std::nullopt);
    // Beside scratch/tiny, no other bar would show.
    double fastest = 0;
    for (const auto& [other, value] : m_speeds)
        if (other != scratchModelName) fastest = std::max(fastest, value);
    return withBar(countCell(toTwoDigits(speed->second)), fastest > 0 ? speed->second / fastest : 1);
}

void ModelPicker::showModels() {
    const auto download = [this](const CatalogueEntry& model) {
        if (model.downloadBytes == 0) return measureCell(tr("none"), 0);
        const auto size = toQt(formatBytes(model.downloadBytes)).replace(".0 MB", " MB");
        return measureCell(m_downloaded.contains(model.name) ? tr("%1, already here").arg(size) : size,
                           static_cast<double>(model.downloadBytes));
    };
    const auto shortName = [](const CatalogueEntry& model) {
        return textCell(model.name == scratchModelName ? model.name : model.name.substr(model.name.find('/') + 1));
    };
    m_table->setRows(
        modelCatalogue(m_request.decoders),
        {{tr("Model"), shortName},
         {tr("Languages"), [](const CatalogueEntry& model) { return textCell(model.languages); }},
         {tr("Parameters"), parametersCell},
         {tr("Download"), download},
         {tr("Speed here (tokens/s)"), [this](const CatalogueEntry& model) { return speedCell(model.name); }}},
        [](const CatalogueEntry& model) { return toQt(model.name); });
}

void ModelPicker::showSelection() {
    const auto model = m_table->selected();
    m_use->setEnabled(model.has_value());
    m_remark->setText(model ? toQt(model->name) + '\n' + toQt(model->remark)
                            : tr("The base model is now %1.").arg(toQt(m_request.current)));
}

}
