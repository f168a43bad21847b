#include "core/tasks/entities/predictor.h"

#include "core/comm/group.h"
#include "core/store/checkpoints.h"
#include "core/tasks/encoding.h"
#include "core/tasks/entities/export.h"
#include "core/tasks/entities/predictions.h"
#include "core/tasks/entities/reading.h"
#include "core/tasks/entities/training.h"

#include <algorithm>

namespace trainyard {

bool isTokenClassifier(const ModelSource& model) { return !headLabelsIn(model.config, tokenArchitecture).empty(); }

// A model from elsewhere may number its tags unlike the data set that it was trained on, as dslim/bert-base-NER does.
// So its numbers are never taken for a file's.
EntityPredictor::EntityPredictor(const PredictorSetup& setup)
    : m_config(setup.config), m_model(setup.model), m_head(tokenHead(headLabelsIn(m_model.config, tokenArchitecture))),
      m_types{.names = typesOfTags(m_head.labels()),
              .byPosition = setup.labelsByPosition && isCheckpointFolder(m_model.name)} {
    if (!isTokenClassifier(m_model))
        throw InputError({.file = m_model.name,
                          .cause = "This model has no head that tags tokens",
                          .remedy = "Train it first, with model.base set to it"});
    limitMaxLength(setup.config, m_model);
    settleMaxLength(setup.config, m_model);
}

Examples EntityPredictor::readAnswered(const std::filesystem::path& file, const DataConfig& settings,
                                       Strings& warnings) const {
    auto rows =
        loadEntityRows(file, settings, m_types.names, m_types.byPosition ? m_head.labels() : Strings(), warnings);
    warnOfCutWords(windowed(rows, {}), file.filename().string(), warnings);
    return rows;
}

void EntityPredictor::readTexts(const std::filesystem::path& file, const DataConfig& settings, Strings& warnings,
                                const RowSink& take) const {
    loadTextsToTag(file, settings, warnings, take);
}

std::shared_ptr<const TaskExport> EntityPredictor::exportDetails() const {
    return makeEntityExport(m_head.labels(), m_model.tokenizer, m_config.data.maxLength);
}

WindowedTexts EntityPredictor::windowed(const Examples& rows, const Watcher& watcher) const {
    return {rows, m_model.tokenizer, m_config.data.maxLength, TagSet(m_head.labels()), watcher};
}

std::shared_ptr<const Predictions> EntityPredictor::predict(Learner& learner, const Examples& rows,
                                                            const Watcher& watcher) const {
    if (std::ranges::any_of(rows, [](const Example& row) { return row.pair.has_value(); }))
        throw InputError({.cause = "This model finds entities in one text a row", .remedy = "Give it no second text"});
    const auto texts = windowed(rows, watcher);
    const auto logits = texts.predict(learner, watcher, "Predicting", alone());
    auto entities = texts.entitiesOf(rows, logits);
    std::vector<TaggedRow> tagged;
    tagged.reserve(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i)
        tagged.push_back({.line = rows[i].line, .text = rows[i].text, .predicted = std::move(entities[i])});
    return std::make_shared<EntityPredictions>(std::move(tagged), texts.confidencesOf(rows, logits));
}

std::shared_ptr<const ScoreReport> EntityPredictor::evaluate(Learner& learner, std::shared_ptr<const Examples> rows,
                                                             const Watcher& watcher) const {
    const auto texts = windowed(*rows, watcher);
    return std::make_shared<EntityScoreReport>(
        texts.reportOn(*rows, texts.predict(learner, watcher, "Predicting", alone()), m_types.names));
}

}
