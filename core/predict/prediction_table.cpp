#include "core/predict/prediction_table.h"

#include "core/predict/confidence.h"

#include <format>

namespace trainyard {
namespace {

// In JSON, this one key takes the place of a column for each label.
constexpr auto probabilitiesKey = "probabilities";

std::vector<std::size_t> keptPlaces(const InputColumns& input, const OutputColumns& columns,
                                    const PredictionOptions& options) {
    std::vector<std::size_t> places;
    const auto keep = [&](std::size_t place) {
        if (std::ranges::count(places, place) == 0) places.push_back(place);
    };
    for (std::size_t place = 0; options.keepsAll && place < columns.size(); ++place) places.push_back(place);
    for (const auto& column : options.kept) keep(input.find(column));
    for (std::size_t source = 0; source < input.sourceCount(); ++source) {
        const auto holder = input.holderOf(source);
        if (holder && options.fileFirst) keep(*holder);
        // It is there already, under that name.
        if (holder && !options.fileFirst && columns[*holder].name == sourceName(source)) std::erase(places, *holder);
    }
    if (options.fileFirst) std::ranges::sort(places);
    return places;
}

}

PredictionTable::PredictionTable(const InputColumns& input, const Predictions& answers,
                                 const PredictionOptions& options, TableFormat format)
    : m_options(options) {
    if (format == TableFormat::Numpy) {
        keepOnlyVectors(answers);
        return;
    }
    const auto ofFile = input.columns();
    const auto addKept = [&] {
        for (const auto place : keptPlaces(input, ofFile, options)) add(ofFile[place], {Origin::File, place});
    };
    if (options.fileFirst) addKept();
    for (std::size_t source = 0; source < input.sourceCount(); ++source)
        if (!options.fileFirst || !input.holderOf(source)) add({.name = sourceName(source)}, {Origin::Source, source});

    const auto names = answers.columns();
    const auto firstProbability = names.size() - answers.probabilityColumns();
    const auto addAnswers = [&](std::size_t first, std::size_t end) {
        for (auto i = first; i < end; ++i)
            add({.name = names[i],
                 .type = answers.isNumberColumn(i) ? CellType::Real : CellType::Text,
                 .vectorSize = answers.vectorSize()},
                {Origin::Answer, i});
    };
    addAnswers(0, firstProbability);
    if (options.fileFirst) addConfidence(answers);
    const bool isJson = format == TableFormat::Json || format == TableFormat::JsonLines;
    if (options.withProbabilities && !isJson) addAnswers(firstProbability, names.size());
    if (options.withProbabilities && isJson && firstProbability < names.size())
        add({.name = probabilitiesKey}, {Origin::Answer, firstProbability});
    if (!options.fileFirst) {
        addKept();
        addConfidence(answers);
    }
    renameClashes();
    if (isJson && answers.vectorSize() == 0) joinAnswersAsKeys();
}

void PredictionTable::add(OutputColumn column, Place place) {
    m_columns.push_back(std::move(column));
    m_places.push_back(place);
}

void PredictionTable::keepOnlyVectors(const Predictions& answers) {
    if (answers.vectorSize() == 0)
        throw InputError({.cause = "A .npy file holds only vectors, and these predictions are none",
                          .remedy = "Name a .csv, .tsv, .jsonl, .json, .parquet or .xlsx file"});
    add({.name = answers.columns().front(), .vectorSize = answers.vectorSize()}, {Origin::Answer, 0});
    addConfidence(answers);  // which refuses a least confidence
    if (m_options.keepsAll || !m_options.kept.empty())
        m_warnings.emplace_back("A .npy file holds only the vectors, in the order of the rows. To keep columns beside "
                                "them, name a .parquet file");
}

void PredictionTable::addConfidence(const Predictions& answers) {
    if (m_options.leastConfidence) checkHasConfidence(answers);
    if (answers.hasConfidence() && (m_options.withConfidence || m_options.leastConfidence))
        add({.name = "confidence", .type = CellType::Real}, {Origin::Confidence});
    if (m_options.leastConfidence) add({.name = "unsure", .type = CellType::Boolean}, {Origin::Mark});
}

// The columns that lead keep their names.
void PredictionTable::renameClashes() {
    const auto yields = [&](std::size_t column) { return (originOf(column) == Origin::File) != m_options.fileFirst; };
    std::set<std::string> taken;
    for (std::size_t i = 0; i < m_columns.size(); ++i)
        if (!yields(i)) taken.insert(m_columns[i].name);
    for (std::size_t i = 0; i < m_columns.size(); ++i) {
        auto& name = m_columns[i].name;
        if (!yields(i) || !taken.contains(name)) continue;
        const bool isInput = originOf(i) == Origin::File || originOf(i) == Origin::Source;
        auto other = unusedName((isInput ? "input_" : "predicted_") + name, m_columns);
        m_warnings.push_back(std::format("Both the file and the predictions have a column {}, so the {} is called {}",
                                         inQuotes(name), m_options.fileFirst ? "predictions'" : "file's",
                                         inQuotes(other)));
        if (originOf(i) == Origin::Answer) m_renamedAnswers[name] = other;
        name = std::move(other);
    }
}

// A task gives its JSON keys all at once, and they may hold lists and objects.
void PredictionTable::joinAnswersAsKeys() {
    const auto columns = std::exchange(m_columns, {});
    const auto places = std::exchange(m_places, {});
    for (std::size_t i = 0; i < columns.size(); ++i) {
        if (places[i].origin != Origin::Answer)
            add(columns[i], places[i]);
        else if (places[i].index == 0)
            add({.holdsMembers = true}, {Origin::AnswerKeys});
    }
}

std::string PredictionTable::keysOf(const Predictions& answers, std::size_t row) const {
    auto keys = Json::object();
    answers.addKeys(row, keys);
    if (!m_options.withProbabilities) keys.erase(probabilitiesKey);
    auto renamed = Json::object();
    for (const auto& [key, value] : keys.items()) {
        const auto other = m_renamedAnswers.find(key);
        renamed[other == m_renamedAnswers.end() ? key : other->second] = std::move(value);
    }
    return std::string(trimmed(jsonText(renamed, -1)));
}

bool PredictionTable::isUnsure(const Predictions& answers, std::size_t row) const {
    return m_options.leastConfidence && isBelowConfidence(answers, row, *m_options.leastConfidence);
}

std::int64_t PredictionTable::unsureRows(const Predictions& answers, std::size_t rows) const {
    std::int64_t count = 0;
    for (std::size_t row = 0; row < rows; ++row) count += isUnsure(answers, row) ? 1 : 0;
    return count;
}

std::vector<Strings> PredictionTable::rowsOf(const Examples& rows, const std::vector<Strings>& cells,
                                             const Predictions& answers) const {
    const bool areVectors = answers.vectorSize() > 0;
    const bool needsAnswerCells = !areVectors && std::ranges::count(m_places, Origin::Answer, &Place::origin) > 0;
    std::vector<Strings> table(rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const auto sources = rows[row].sources();
        const auto answerCells = needsAnswerCells ? answers.cells(row) : Strings();
        const auto cellAt = [&](const Place& place) -> std::string {
            switch (place.origin) {
            case Origin::Source: return place.index < sources.size() ? std::string(sources[place.index]) : "";
            case Origin::File: return place.index < cells.at(row).size() ? cells[row][place.index] : "";
            case Origin::Answer: return areVectors ? vectorCell(answers.vectorOf(row)) : answerCells.at(place.index);
            case Origin::AnswerKeys: return keysOf(answers, row);
            case Origin::Confidence: return std::format("{:.6f}", answers.confidence(row));
            case Origin::Mark: break;
            }
            return isUnsure(answers, row) ? "true" : "false";
        };
        table[row].reserve(m_places.size());
        std::ranges::transform(m_places, std::back_inserter(table[row]), cellAt);
    }
    return table;
}

}
