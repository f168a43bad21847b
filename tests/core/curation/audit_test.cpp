#include "core/curation/audit.h"
#include "tests/support/corrected_data.h"
#include "tests/support/suite.h"
#include "tests/support/support_tickets.h"

namespace trainyard::tests {

class AuditTest : public QObject {
    Q_OBJECT

    using RowSet = std::set<std::int64_t>;
    static constexpr int labelCount = 7;

    static Config wordsOnly() { return {.model = {.base = "scratch/tiny"}}; }

    static LabelSet ticketLabels(bool multiLabel = false) {
        LabelSet labels{.multiLabel = multiLabel};
        for (int label = 0; label < labelCount; ++label) labels.names.push_back(ticketLabel(label));
        return labels;
    }

    static Examples tickets(int count) {
        Examples rows(count);
        for (int row = 0; row < count; ++row)
            rows[row] = {.text = ticketText(row, labelCount), .labels = {row % labelCount}};
        return rows;
    }

    static Audit audited(const Examples& rows, const LabelSet& labels = ticketLabels()) {
        RowEmbedder embedder(wordsOnly());
        return auditRows(rows, labels, embedder, 1);
    }

    static RowSet firstRows(const Audit& audit, std::int64_t count) {
        RowSet rows;
        for (const auto& finding : std::span(audit.findings).first(count)) rows.insert(finding.row);
        return rows;
    }

    static AuditFinding findingOf(const Audit& audit, std::int64_t row) {
        return audit.findings.at(std::ranges::find(audit.findings, row, &AuditFinding::row) - audit.findings.begin());
    }

private slots:
    void ranksFlippedLabelsFirst() {
        auto rows = tickets(140);
        const RowSet flipped{3, 40, 41, 77, 139};
        for (const auto row : flipped) rows[row].labels = {static_cast<int>((row + 2) % labelCount)};
        const auto audit = audited(rows);
        QCOMPARE(audit.findings.size(), rows.size());
        QCOMPARE(firstRows(audit, audit.suspects), flipped);
        QVERIFY(std::ranges::is_sorted(audit.findings, std::greater(), &AuditFinding::score));
        for (const auto& finding : audit.findings)
            QCOMPARE(finding.suggested, std::vector{static_cast<int>(finding.row % labelCount)});
        QVERIFY(audit.warnings.empty());
    }

    // The labels have nothing to do with the words, so only a model that saw a row could agree with it.
    void judgesARowWithoutSeeingItOrItsRepeats() {
        Examples rows;
        LabelSet labels;
        for (int label = 0; label < 40; ++label) labels.names.push_back(std::to_string(label));
        for (int row = 0; row < 80; ++row) {
            const auto word = std::format("w{:x}", 2654435761U * static_cast<unsigned>(row + 1));
            for (const auto& text : {word, word, "W" + word.substr(1), " " + word})
                rows.push_back({.text = text, .labels = {row % 40}});
        }
        QCOMPARE_GT(audited(rows, labels).suspects, 280);
    }

    void blamesTheWrongOneOfTwoConflictingRows() {
        auto rows = tickets(140);
        rows.push_back({.text = rows[8].text, .labels = {5}});
        const auto audit = audited(rows);
        QCOMPARE(firstRows(audit, audit.suspects), RowSet{140});
    }

    void givesTheSameScoresInAnyOrder() {
        auto rows = tickets(70);
        rows[9].labels = {0};
        const auto forwards = audited(rows);
        std::ranges::reverse(rows);
        const auto backwards = audited(rows);
        for (const auto& finding : forwards.findings)
            VERIFY_NEAR(findingOf(backwards, 69 - finding.row).score, finding.score, 1e-6);
    }

    void findsMissingAndStrayLabels() {
        auto rows = tickets(280);
        for (int row = 0; row < 280; row += 2) {
            const int second = (row / 14) % labelCount;
            if (second == row % labelCount) continue;
            rows[row].text += " and " + ticketText(second, labelCount);
            rows[row].labels = {std::min(second, row % labelCount), std::max(second, row % labelCount)};
        }
        QCOMPARE(rows[16].labels, (std::vector{1, 2}));
        rows[16].labels = {2};
        rows[31].labels = {3, 6};
        const auto audit = audited(rows, ticketLabels(true));
        QCOMPARE(firstRows(audit, 2), (RowSet{16, 31}));
        QCOMPARE(findingOf(audit, 16).suggested, (std::vector{1, 2}));
        QCOMPARE(findingOf(audit, 31).suggested, std::vector{3});
    }

    void findsScoresThatAreFarOff() {
        auto rows = tickets(140);
        for (auto& row : rows) row.annotation = Annotation::of(10.0 * std::exchange(row.labels, {}).front());
        rows[5].annotation = Annotation::of(5000.0);
        rows[13].annotation = Annotation::of(0.0);
        const auto audit = audited(rows, {});
        QCOMPARE(audit.findings[0].row, 5);
        QCOMPARE(audit.findings[1].row, 13);
        QVERIFY(audit.findings[1].isSuspect);
        VERIFY_NEAR(audit.findings[0].suggestedValue, 50, 10);
        VERIFY_NEAR(audit.findings[1].suggestedValue, 60, 10);
    }

    void scoresALabelAgainstItsRival() {
        const std::vector<float> probabilities{0.2F, 0.6F, 0.15F, 0.05F};
        const auto wrong = judgeLabel(0, probabilities);
        VERIFY_NEAR(wrong.score, 0.75, 1e-6);
        QVERIFY(wrong.isSuspect);
        QCOMPARE(wrong.suggested, std::vector{1});
        const auto right = judgeLabel(1, probabilities);
        VERIFY_NEAR(right.score, 0.25, 1e-6);
        QVERIFY(!right.isSuspect);
        QCOMPARE(right.suggested, std::vector{1});
    }

    void listsHeldOutRowsButNoneThatWasDecidedOn() {
        const Sandbox sandbox;
        const auto file = sandbox.write("d.csv", labelledTickets(140, labelCount, 5));
        const auto read = readCorrectedRows(configToCorrect(file, {"data.valid_fraction=0.5"}));
        const auto withText = [](int row) { return rowWithText(ticketText(row, labelCount)); };
        const auto rows = withMoreCorrections(read, {Correction::relabel(withText(0), {ticketLabel(0)}),
                                                     Correction::drop(withText(13)), Correction::confirm(withText(26)),
                                                     Correction::add({"card lost"}, {ticketLabel(3)})});
        RowEmbedder embedder(wordsOnly());
        const auto audit = auditTrainingFile(rows, embedder, 1);
        QCOMPARE(std::ssize(audit.findings), 137);
        RowSet lines;
        for (const auto row : firstRows(audit, audit.suspects)) lines.insert(rows.original(row).line);
        QCOMPARE(lines, (RowSet{39 + 2, 52 + 2}));
    }

    void warnsOfALabelWithTooFewRows() {
        auto rows = tickets(70);
        auto labels = ticketLabels();
        labels.names.emplace_back("praise");
        rows.push_back({.text = "thank you", .labels = {labelCount}});
        const auto audit = audited(rows, labels);
        QCOMPARE(std::ssize(audit.warnings), 1);
        VERIFY_HAS(QString::fromStdString(audit.warnings.front()), "\"praise\"");
    }

    void refusesWhatItCannotJudge() {
        VERIFY_HAS(errorOf([] { audited(tickets(9)); }), "at least 10 different texts, and this data has 9");
        VERIFY_HAS(errorOf([] { audited(tickets(20), {}); }), "a label or a score in every row");
        VERIFY_HAS(errorOf([] { checkCanAudit("entities"); }), "the task entities has neither");
    }

    void stopsWhileFitting() {
        std::stop_source source;
        const Watcher watcher{.stop = source.get_token(), .onProgress = [&](const Progress& progress) {
                                  if (progress.task == "Fitting the probes") source.request_stop();
                              }};
        RowEmbedder embedder(wordsOnly());
        QVERIFY_THROWS_EXCEPTION(Stopped, auditRows(tickets(70), ticketLabels(), embedder, 1, watcher));
    }
};

TRAINYARD_SUITE(AuditTest)

}

#include "audit_test.moc"
