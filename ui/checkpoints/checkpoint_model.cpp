#include "ui/checkpoints/checkpoint_model.h"

#include "core/base/numbers.h"
#include "ui/common/text.h"

#include <QLocale>

namespace trainyard::ui {
namespace {

struct Cell {
    QString text;
    QVariant sortKey;
};

Cell cellOf(const CheckpointInfo& checkpoint, int column) {
    const QString dash = "–";
    const auto count = [](std::int64_t number) { return Cell{QLocale().toString(qint64{number}), qint64{number}}; };
    const auto word = [](const QString& text) { return Cell{text, text}; };
    const QStringList kinds{CheckpointModel::tr("top-k"), CheckpointModel::tr("periodic"), CheckpointModel::tr("last"),
                            CheckpointModel::tr("export")};
    switch (column) {
    case CheckpointModel::Rank:
        return checkpoint.rank > 0 ? count(checkpoint.rank) : Cell{dash, std::numeric_limits<qint64>::max()};
    case CheckpointModel::Name: return word(toQt(checkpoint.name));
    case CheckpointModel::Value:
        return checkpoint.value ? Cell{QLocale().toString(*checkpoint.value, 'f', 4), *checkpoint.value}
                                : Cell{dash, {}};
    case CheckpointModel::Kind: return word(kinds.at(static_cast<int>(checkpoint.kind)));
    case CheckpointModel::Epoch: return count(checkpoint.epoch);
    case CheckpointModel::Step: return count(checkpoint.step);
    case CheckpointModel::Size: {
        const double megabytes = static_cast<double>(checkpoint.bytes) / 1e6;
        return {QLocale().toString(megabytes, 'f', 1), megabytes};
    }
    default: return word(checkpoint.resumable ? CheckpointModel::tr("yes") : CheckpointModel::tr("no"));
    }
}

QVariant alignmentOf(int column) {
    if (column == CheckpointModel::Rank || column == CheckpointModel::Kind || column == CheckpointModel::Resumable)
        return Qt::Alignment(Qt::AlignCenter).toInt();
    return ((column == CheckpointModel::Name ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter).toInt();
}

QString toolTipOf(const CheckpointInfo& checkpoint) {
    QStringList lines{toQt(checkpoint.name)};
    for (const auto& [name, value] : checkpoint.metrics)
        if (name.starts_with("valid_")) lines << toQt(name + ": " + formatMetric(value));
    return plainToolTip(lines.join('\n'));
}

}

void CheckpointModel::setCheckpoints(Checkpoints checkpoints) {
    beginResetModel();
    m_checkpoints = std::move(checkpoints);
    endResetModel();
}

int CheckpointModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_checkpoints.size());
}

int CheckpointModel::columnCount(const QModelIndex& parent) const { return parent.isValid() ? 0 : ColumnCount; }

QVariant CheckpointModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) return {};
    const auto& checkpoint = m_checkpoints.at(index.row());
    switch (role) {
    case Qt::DisplayRole: return cellOf(checkpoint, index.column()).text;
    case SortRole: return cellOf(checkpoint, index.column()).sortKey;
    case Qt::TextAlignmentRole: return alignmentOf(index.column());
    case Qt::ToolTipRole: return toolTipOf(checkpoint);
    default: return {};
    }
}

QVariant CheckpointModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal) return {};
    if (role == Qt::TextAlignmentRole) return alignmentOf(section);
    if (role != Qt::DisplayRole) return {};
    const auto monitor = m_checkpoints.empty() ? tr("Value") : toQt(m_checkpoints.front().matchedMonitor);
    return QStringList{tr("Rank"),  tr("Folder"), monitor,  tr("Kind"),
                       tr("Epoch"), tr("Step"),   tr("MB"), tr("Resumable")}
        .value(section);
}

}
