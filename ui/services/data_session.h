#pragma once

#include "core/curation/vectors.h"
#include "core/data/corrected_rows.h"
#include "core/store/run_info.h"
#include "ui/services/background.h"

namespace trainyard {
class CorrectionHistory;
}

namespace trainyard::ui {

class Notifier;

// The data of the open configuration, with its corrections and their undo. What it shows has been saved: a change is
// made and written in the background, in the order of the calls, and `corrected` follows. If that fails, the notifier
// is told and nothing changes.
class DataSession : public QObject {
    Q_OBJECT

public:
    enum class State {
        NoData,  // the configuration names no training file
        Unread,  // nobody has looked yet, or the user stopped the reading
        Reading,
        Ready,
        Failed,
    };
    // Gives all the corrections that there should be, from the rows as they are by then. It runs on another thread.
    using Edit = std::function<Corrections(const CorrectedRows&)>;

    explicit DataSession(Notifier& notifier);
    ~DataSession() override;

    // Drops the rows at once if these settings would give others.
    void setConfig(const Config& config);
    // The data is read only while it is being looked at.
    void setWatched(bool watched);
    // Reads the data or the corrections, unless they are here and their files are unchanged.
    void refresh();
    void stopReading();

    // Whatever the state.
    const Config& config() const { return m_config; }
    State state() const { return m_state; }
    // Why it failed.
    const Problem& problem() const { return m_problem; }
    // Null unless it is ready. It never changes, so a job may keep it. Row numbers hold until `replaced`.
    const std::shared_ptr<const CorrectedRows>& rows() const { return m_snapshot.rows; }
    // Shared by the map, the audit and the suggestions. Never null.
    const std::shared_ptr<RowEmbedder>& embedder() const { return m_embedder; }

    // Each is one step to undo. `title` follows the word Undo, as in "Drop 3 Rows". It must not hold users' text.
    void correct(Corrections more, const QString& title);
    void edit(Edit change, const QString& title);
    void undo();
    void redo();
    bool canUndo() const { return m_snapshot.undoTitle.has_value(); }
    bool canRedo() const { return m_snapshot.redoTitle.has_value(); }
    QString undoTitle() const;
    QString redoTitle() const;
    // Whether rows() may still lack a change that has been asked for.
    bool isSaving() const { return m_unsaved > 0; }
    // Calls `then` once the changes so far are in the file, which may be at once.
    void whenSaved(const std::function<void()>& then);

signals:
    void stateChanged();
    void progressed(const trainyard::Progress& progress);
    // rows() is now of other data, or null. It comes after stateChanged.
    void replaced();
    // rows() is of the same data with other corrections: after a change, an undo or a redo, or an edit of their file.
    void corrected();
    // A change has been asked for.
    void saving();
    // A change was not made, so a view that went ahead should go back to rows(). The user has been told.
    void refused();

private:
    struct Snapshot {
        std::shared_ptr<const CorrectedRows> rows;
        std::optional<std::string> undoTitle;
        std::optional<std::string> redoTitle;
    };
    struct Outcome;
    class Store;

    void change(std::function<void(CorrectionHistory&)> step);
    void take(Snapshot snapshot);
    void dropRows(State state);

    Notifier& m_notifier;
    Config m_config;
    Facts m_settings;  // those of m_config that decide the rows
    State m_state = State::NoData;
    Problem m_problem;
    Snapshot m_snapshot;
    std::shared_ptr<RowEmbedder> m_embedder;
    bool m_watched = false;
    int m_unsaved = 0;
    std::shared_ptr<Store> m_store;  // only the background's thread uses it
    std::stop_source m_reading;      // the background itself is never cancelled, since no change may be lost
    Background m_background;
};

}
