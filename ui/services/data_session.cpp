#include "ui/services/data_session.h"

#include "core/data/correction_history.h"
#include "core/session/data_basis.h"
#include "core/train/planned_data.h"
#include "ui/common/text.h"
#include "ui/services/freed_in_background.h"
#include "ui/services/notifier.h"

namespace trainyard::ui {

// A job's failure is part of its answer, since a reading and a change fail differently.
struct DataSession::Outcome {
    Snapshot snapshot;
    std::optional<Problem> problem;
};

class DataSession::Store {
public:
    // `announce` is called if the data itself has to be read.
    Outcome read(const Config& config, const Watcher& watcher, const std::function<void()>& announce) {
        try {
            if (watcher.stop.stop_requested()) throw Stopped();
            auto basis = splitSettingsOf(config);
            basis.merge(dataFileStampsOf(config));
            if (!m_files || basis != m_basis) {
                announce();
                m_files = freedInBackground(readFileRows(config, watcher));
                m_basis = std::move(basis);
            }
            const auto& rows = m_history.rows();
            rows && rows->files() == m_files ? m_history.reload() : m_history.open(m_files);
            return {.snapshot = snapshot()};
        } catch (const std::exception& error) {
            return {.problem = problemOf(error)};
        }
    }

    Outcome change(const std::shared_ptr<const FileRows>& meant, const std::function<void(CorrectionHistory&)>& step) {
        try {
            if (m_history.rows()->files() != meant)
                throw InputError({.cause = "The data was read again before this change could be made",
                                  .remedy = "Make the change again"});
            step(m_history);
            return {.snapshot = snapshot()};
        } catch (const std::exception& error) {
            return {.snapshot = snapshot(), .problem = problemOf(error)};
        }
    }

private:
    Snapshot snapshot() const {
        return {.rows = freedInBackground(m_history.rows()),
                .undoTitle = m_history.undoTitle(),
                .redoTitle = m_history.redoTitle()};
    }

    Facts m_basis;
    std::shared_ptr<const FileRows> m_files;
    CorrectionHistory m_history;
};

DataSession::DataSession(Notifier& notifier)
    : m_notifier(notifier), m_embedder(freedInBackground(std::make_shared<RowEmbedder>(m_config))),
      m_store(std::make_shared<Store>()) {
    connect(&m_background, &Background::progressed, this, &DataSession::progressed);
}

// The background then waits for its jobs, so every change is still saved.
DataSession::~DataSession() { m_reading.request_stop(); }

void DataSession::setConfig(const Config& config) {
    m_config = config;
    if (!m_embedder->serves(config)) m_embedder = freedInBackground(std::make_shared<RowEmbedder>(config));
    auto settings = splitSettingsOf(config);
    if (settings != m_settings) {
        m_settings = std::move(settings);
        std::exchange(m_reading, {}).request_stop();
        dropRows(config.data.train.empty() || config.coordinates() ? State::NoData : State::Unread);
    }
    if (m_watched) refresh();
}

void DataSession::setWatched(bool watched) {
    m_watched = watched;
    if (watched) refresh();
}

void DataSession::refresh() {
    if (m_state == State::NoData || m_state == State::Reading) return;
    if (m_state != State::Ready) dropRows(State::Reading);
    const auto stop = m_reading.get_token();
    // Rows whose files have changed must not be corrected while the new ones are read.
    const auto announce = m_background.relay([this, stop](const std::string&) {
        if (!stop.stop_requested() && m_state != State::Reading) dropRows(State::Reading);
    });
    m_background.run(
        [store = m_store, config = m_config, stop, announce](const Watcher& watcher) {
            return store->read(config, {.stop = stop, .onProgress = watcher.onProgress}, [&] { announce({}); });
        },
        [this, stop](const Outcome& outcome) {
            if (stop.stop_requested()) return;
            m_problem = outcome.problem.value_or(Problem());
            outcome.problem ? dropRows(State::Failed) : take(outcome.snapshot);
        });
}

void DataSession::stopReading() {
    if (m_state != State::Reading) return;
    std::exchange(m_reading, {}).request_stop();
    dropRows(State::Unread);
}

void DataSession::dropRows(State state) {
    const bool hadRows = std::exchange(m_snapshot, {}).rows != nullptr;
    m_state = state;
    emit stateChanged();
    if (hadRows) emit replaced();
}

void DataSession::take(Snapshot snapshot) {
    const auto before = std::exchange(m_snapshot, std::move(snapshot)).rows;
    if (std::exchange(m_state, State::Ready) != State::Ready) emit stateChanged();
    if (!before || before->files() != rows()->files())
        emit replaced();
    else if (before != rows())
        emit corrected();
}

void DataSession::change(std::function<void(CorrectionHistory&)> step) {
    if (!rows()) return;
    ++m_unsaved;
    emit saving();
    const auto files = rows()->files();
    m_background.run(
        [store = m_store, files, step = std::move(step)](const Watcher&) { return store->change(files, step); },
        [this, files](const Outcome& outcome) {
            --m_unsaved;
            const bool isShown = rows() && rows()->files() == files && outcome.snapshot.rows->files() == files;
            const bool changesNothing = isShown && outcome.snapshot.rows == rows();
            if (isShown) take(outcome.snapshot);
            if (outcome.problem) {
                emit m_notifier.failed(*outcome.problem);
                emit refused();
            } else if (changesNothing) {
                emit corrected();  // a view may be waiting for the last change to be saved
            }
        });
}

void DataSession::edit(Edit change, const QString& title) {
    this->change([change = std::move(change), title = title.toStdString()](CorrectionHistory& history) {
        history.change(change, title);
    });
}

void DataSession::correct(Corrections more, const QString& title) {
    edit(
        [more = std::make_shared<const Corrections>(std::move(more))](const CorrectedRows& rows) {
            auto all = rows.corrections();
            all.insert(all.end(), more->begin(), more->end());
            return all;
        },
        title);
}

void DataSession::undo() { change(&CorrectionHistory::undo); }

void DataSession::redo() { change(&CorrectionHistory::redo); }

QString DataSession::undoTitle() const { return toQt(m_snapshot.undoTitle.value_or("")); }

QString DataSession::redoTitle() const { return toQt(m_snapshot.redoTitle.value_or("")); }

void DataSession::whenSaved(const std::function<void()>& then) {
    isSaving() ? m_background.run([](const Watcher&) {}, then) : then();
}

}
