#include "ui/pages/model/answer_panel.h"

#include "core/predict/loaded_model.h"
#include "ui/common/data_table.h"
#include "ui/common/text.h"
#include "ui/tasks/registry.h"

#include <QStackedLayout>

namespace trainyard::ui {

AnswerPanel::AnswerPanel(QString name)
    : m_name(std::move(name)), m_layout(new QStackedLayout(this)), m_hint(new DataTable("answerHint", tr("Answer"))) {
    m_layout->addWidget(m_hint);
    connect(&m_background, &Background::failed, this, [this](const Problem& problem) { setModel({}, toQt(problem)); });
}

void AnswerPanel::setModel(const std::filesystem::path& folder, const QString& hint) {
    if (!folder.empty() && folder == m_folder) return;
    m_folder = folder;
    m_background.cancel();
    m_model.reset();
    showHint(folder.empty() ? hint : tr("Loading…"));
    delete std::exchange(m_view, nullptr);
    if (folder.empty()) return;
    m_background.run(
        [folder](const Watcher& watcher) { return std::make_shared<LoadedModel>(folder, Strings(), watcher); },
        [this](const std::shared_ptr<LoadedModel>& model) { useModel(model); });
}

void AnswerPanel::useModel(std::shared_ptr<LoadedModel> model) {
    m_model = std::move(model);
    const auto& view = viewOfTask(m_model->task());
    m_textCount = view.textCount(*m_model);
    m_view = view.makePredictionView(m_name, *m_model);
    m_layout->addWidget(m_view);
    predict();
    emit loaded(static_cast<int>(m_textCount));
}

void AnswerPanel::answer(const Strings& texts, std::optional<double> threshold) {
    if (texts == m_texts && threshold == m_threshold) return;
    m_texts = texts;
    m_threshold = threshold;
    predict();
}

void AnswerPanel::predict() {
    if (!m_model) return;
    m_background.cancel();
    auto texts = m_texts;
    texts.resize(m_textCount);
    while (texts.size() > m_model->sourceCount() && trimmed(texts.back()).empty()) texts.pop_back();
    if (trimmed(join(texts, "")).empty()) {
        showHint(tr("Type a text above."));
        return;
    }
    const auto row = exampleOf(texts);
    m_background.run(
        [model = m_model, row, threshold = m_threshold](const Watcher& watcher) {
            threshold ? model->setThreshold(*threshold) : model->resetThreshold();
            return model->predict({row}, watcher);
        },
        [this, row](const std::shared_ptr<const Predictions>& predictions) {
            m_view->present(row, *predictions);
            m_layout->setCurrentWidget(m_view);
        });
}

void AnswerPanel::showHint(const QString& hint) {
    m_hint->setEmptyState(hint);
    m_layout->setCurrentWidget(m_hint);
}

}
