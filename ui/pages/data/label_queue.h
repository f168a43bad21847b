#pragma once

#include "ui/pages/data/label_job.h"
#include "ui/services/background.h"

#include <deque>
#include <set>

namespace trainyard::ui {

// The rows to label next. An answer brings the next row at once, while the probe is refitted in the background and
// picks those after it. The current row never changes by itself, so a key always goes to the row that was read.
class LabelQueue : public QObject {
    Q_OBJECT

public:
    struct Answer {
        OfferedRow row;
        Strings labels;
    };

    LabelQueue();

    void start(const LabelRequest& request);
    // Forgets everything.
    void stop();
    bool isStarting() const { return m_isStarting; }
    bool isReady() const { return m_job != nullptr; }

    // Null while there is none: all are done, or the answers have outrun the probe.
    const OfferedRow* current() const { return m_upcoming.empty() ? nullptr : &m_upcoming.front(); }
    void answer(const Strings& labels);
    void skip();
    // Brings back the row before, if that was skipped.
    bool unskip();
    bool canUnskip() const { return !m_skipped.empty(); }
    // Makes these the answers, as after an undo or a redo. Returns false, and changes nothing, if one of them is of a
    // row that was not answered here.
    bool setAnswers(const std::vector<LabelledRow>& rows);

    // Since the start, in order.
    const std::vector<Answer>& answers() const { return m_answers; }
    std::vector<LabelledRow> labelledRows() const;
    // Those that it started with, and then any new ones among the answers.
    Strings labelNames() const;
    bool isMultiLabel() const { return m_labels.multiLabel; }
    std::int64_t rowsLeft() const { return m_rowsAtStart - std::ssize(m_closed); }
    // Null if the labels go to the open data.
    const std::shared_ptr<const LabelledFile>& file() const { return m_file; }

signals:
    void progressed(const trainyard::Progress& progress);
    void started(const trainyard::Strings& warnings);
    // It has stopped.
    void failed(const trainyard::Problem& problem);
    void currentChanged();

private:
    void close(const LabelStep& step);
    void reopen(const OfferedRow& row);
    void moveOn();
    void refit();
    void takeOffers(const std::vector<OfferedRow>& offers);

    bool m_isStarting = false;
    bool m_isRefitting = false;
    std::shared_ptr<LabelJob> m_job;  // only the background's thread calls it
    std::shared_ptr<const LabelledFile> m_file;
    LabelSet m_labels;
    std::int64_t m_rowsAtStart = 0;
    std::deque<OfferedRow> m_upcoming;
    std::vector<Answer> m_answers;
    std::vector<OfferedRow> m_skipped;             // since the last answer
    std::map<Strings, OfferedRow> m_everAnswered;  // by their texts
    std::set<std::int64_t> m_closed;               // answered or skipped
    std::vector<LabelStep> m_unlearnt;
    Background m_background;
};

}
