#include "core/config/config_file.h"
#include "core/predict/loaded_model.h"
#include "core/tasks/generation/predictions.h"
#include "core/tasks/proposal.h"
#include "core/text/word_spacing.h"
#include "tests/support/sandbox.h"
#include "tests/support/suite.h"

#include <rapidcheck.h>

#include <random>

namespace trainyard::tests {
namespace {

using Ids = std::vector<std::int64_t>;
// The log probabilities of the next token, given a source's number and the tokens so far.
using Language = std::function<std::vector<double>(std::int64_t, const TokenIds&)>;

constexpr std::int32_t endToken = 0;
constexpr std::int32_t startToken = 9;

class LanguageDecoding final : public Decoding {
public:
    explicit LanguageDecoding(Language language) : m_language(std::move(language)) {}

    std::vector<std::vector<Candidate>> step(std::span<const Continuation> hypotheses, std::int64_t count) override {
        std::vector<std::pair<std::int64_t, TokenIds>> paths;
        std::vector<std::vector<Candidate>> all;
        for (const auto& each : hypotheses) {
            auto& [source, tokens] = paths.emplace_back(m_paths.at(each.parent));
            if (each.token != startToken) tokens.push_back(static_cast<std::int32_t>(each.token));
            const auto scores = m_language(source, tokens);
            auto& candidates = all.emplace_back();
            for (std::int64_t token = 0; token < std::ssize(scores); ++token)
                if (std::ranges::count(each.banned, token) == 0) candidates.push_back({token, scores[token]});
            std::ranges::stable_sort(candidates, std::greater(), &Candidate::logProbability);
            candidates.resize(std::min(count, std::ssize(candidates)));
        }
        m_paths = std::move(paths);
        return all;
    }

private:
    Language m_language;
    std::vector<std::pair<std::int64_t, TokenIds>> m_paths{{0, {}}, {1, {}}};
};

std::vector<TokenIds> search(const Language& language, SearchSpec spec) {
    spec.start = startToken;
    spec.end = endToken;
    LanguageDecoding decoding(language);
    return beamSearch(decoding, Ids{0, 0}, spec);
}

bool repeats(const TokenIds& tokens, std::ptrdiff_t order) {
    std::set<TokenIds> seen;
    for (auto first = tokens.begin(); order > 0 && tokens.end() - first >= order; ++first)
        if (!seen.emplace(first, first + order).second) return true;
    return false;
}

std::pair<double, TokenIds> exhaustiveBest(const Language& language, std::int64_t source, const SearchSpec& spec,
                                           const TokenIds& tokens = {}, double sum = 0) {
    const double divisor = std::pow((5.0 + static_cast<double>(tokens.size())) / 6, spec.lengthPenalty);
    if (std::ssize(tokens) == spec.steps) return {sum / divisor, tokens};
    const auto scores = language(source, tokens);
    std::pair best((sum + scores[endToken]) / divisor, tokens);
    for (std::int32_t token = 1; token < std::ssize(scores); ++token) {
        auto longer = tokens;
        longer.push_back(token);
        if (!repeats(longer, spec.noRepeatNgram))
            best = std::max(best, exhaustiveBest(language, source, spec, longer, sum + scores[token]));
    }
    return best;
}

// Its ids are 0 for [PAD] to 4 for [MASK], then 5 for a.
Batch laidOut(const Example& row, const Strings& assignments, std::optional<std::uint64_t> noiseKey = {}) {
    Config config{.data = {.text = {0, 1}}, .generation = {.targetType = 7}};
    for (const auto& assignment : assignments) assign(config, assignment);
    const Infilling infilling(config, scratchModel("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\nb\nc\nx\ny\n"));
    return infilling.batch(infilling.encode({row}), Ids{0}, noiseKey);
}

RunSummary trainPairs(const Sandbox& sandbox, const std::string& run, const Strings& assignments,
                      const RunHooks& hooks = {}) {
    return train({loadConfig(sandbox.pairsConfigFile(), assignments), sandbox / run}, hooks);
}

}

class GenerationTest : public QObject {
    Q_OBJECT

private slots:
    void streamsHaveTheirTypesAndPositions() {
        const Example row{.text = "a", .pair = "b c", .targets = {"x y"}};
        const auto batch = laidOut(row, {});
        QCOMPARE(batch.tokens, (Ids{2, 5, 3, 6, 7, 3, 2, 8, 9, 4, 4, 4}));
        QCOMPARE(batch.types, (Ids{0, 0, 0, 1, 1, 1, 7, 7, 7, 7, 7, 7}));
        QCOMPARE(batch.positions, (Ids{0, 1, 2, 3, 4, 5, 6, 7, 8, 7, 8, 9}));
        QCOMPARE(batch.answers, (Ids{8, 9, 3}));
        QCOMPARE(laidOut(row, {"generation.continuous_position=false"}).positions,
                 (Ids{0, 1, 2, 1, 2, 3, 0, 1, 2, 1, 2, 3}));
    }

    void eachSourceIsCutAndALongTargetLosesItsEnd() {
        const auto batch = laidOut({.text = "a a a", .pair = "b [SEP] c", .targets = {"x y x"}},
                                   {"data.max_length=3", "data.max_target_length=4"});
        QCOMPARE(batch.tokens, (Ids{2, 5, 3, 6, 3, 2, 8, 9, 4, 4, 4}));
        QCOMPARE(batch.answers, (Ids{8, 9, 8}));
    }

    void noiseHidesTargetTokensAndNotAnswers() {
        const Example row{.text = "a", .pair = "b", .targets = {join(Strings(400, "x"), " ")}};
        const auto batch = laidOut(row, {"data.max_target_length=450", "generation.mask_prob=0.25"}, 1);
        VERIFY_NEAR(static_cast<double>(std::ranges::count(batch.tokens, 8)), 300, 30);
        QCOMPARE(std::ranges::count(batch.answers, 8), 400);
        const auto random =
            laidOut(row, {"data.max_target_length=450", "generation.mask_prob=1", "generation.random_noise=true"}, 1);
        VERIFY_NEAR(static_cast<double>(std::ranges::count(random.tokens, 7)), 40, 20);
    }

    void wideBeamFindsTheExhaustiveBest() {
        QVERIFY(rc::check([](unsigned seed) {
            const Language language = [seed](std::int64_t source, TokenIds tokens) {
                tokens.insert(tokens.end(), {static_cast<std::int32_t>(source), static_cast<std::int32_t>(seed)});
                std::seed_seq sequence(tokens.begin(), tokens.end());
                std::minstd_rand random(sequence);
                std::vector<double> scores(4);
                for (auto& score : scores) score = -std::exponential_distribution(1.0)(random);
                return scores;
            };
            const SearchSpec spec{.beams = 128,
                                  .steps = 4,
                                  .lengthPenalty = *rc::gen::element(0.0, 1.0, 4.0),
                                  .noRepeatNgram = *rc::gen::element(0, 1, 2)};
            const auto found = search(language, spec);
            for (const int source : {0, 1})
                RC_ASSERT(found.at(source) == exhaustiveBest(language, source, spec).second);
        }));
    }

    // A sum of -2 over one token, against -3 over seven.
    void lengthPenaltyPicksTheWinner() {
        const Language language = [](std::int64_t, const TokenIds& tokens) -> std::vector<double> {
            if (tokens.empty()) return {-99, -2, -3};
            if (tokens.front() == 1 || tokens.size() == 7) return {0, -99, -99};
            return {-99, -99, 0};
        };
        QCOMPARE(search(language, {.beams = 2, .steps = 20}).front(), TokenIds{1});
        QCOMPARE(search(language, {.beams = 2, .steps = 20, .lengthPenalty = 1}).front(), TokenIds(7, 2));
        QCOMPARE(search(language, {.beams = 1, .steps = 20, .lengthPenalty = 1}).front(), TokenIds{1});
    }

    void overlapFollowsItsFormulas() {
        const auto metrics =
            overlapMetrics(std::vector<Writing>{{"", "The cat sat on mat", {"the cat sat on the mat"}}});
        VERIFY_NEAR(valueOf(metrics, "bleu").value_or(0), 0.578930, 1e-6);
        VERIFY_NEAR(valueOf(metrics, "rougeL").value_or(0), 0.909091, 1e-6);
        VERIFY_NEAR(valueOf(metrics, "rouge2").value_or(0), 2 * 3.0 / (4 + 5), 1e-9);
        const auto chinese = overlapMetrics(std::vector<Writing>{{"", "猫坐在垫子上。", {"狗", "猫坐在 垫子上 。"}}});
        for (const auto& [name, value] : chinese) QCOMPARE(value, 1.0);
    }

    void wordsAreSpacedAsPeopleWrite() {
        for (const auto& [words, text] :
             {std::pair{"it ' s ( nearly ) 3 . 5 % , isn ' t it ?", "it's (nearly) 3.5%, isn't it?"},
              {"say \" first - person \" : $ 1 , 000 .", "say \"first-person\": $1,000."},
              {"如 何 安 装 windows 10 ？", "如何安装windows 10？"}})
            QCOMPARE(spacedWords(split(words, " ")), text);
    }

    void overfitPairsEndAfterTheirWord() {
        const Sandbox sandbox;
        const auto run = trainPairs(sandbox, "run",
                                    {"train.epochs=80", "train.eval_every_n_steps=120",
                                     "checkpoint={monitor: valid_exact_match, last: false}"});
        QCOMPARE(valueOf(run.info.metrics, "valid_exact_match").value_or(0), 1.0);
        for (const auto* beams : {"1", "4"}) {
            const auto written = LoadedModel(run.folder, {std::string("generation.beam_size=") + beams})
                                     .predict({{.text = "opposite of wet"}, {.text = "Opposite of DAY"}});
            QCOMPARE(dynamic_cast<const GeneratedTexts&>(*written).texts(), (Strings{"dry", "night"}));
        }
    }

    void resumeIsExact() {
        for (const auto* lora : {"model.lora=false", "model.lora=true"}) {
            const Sandbox sandbox;
            const Strings settings{lora, "train.gradient_accumulation_steps=2", "generation.max_new_tokens=3"};
            const auto unbroken = trainPairs(sandbox, "unbroken", settings);
            const auto run = trainPairs(sandbox, "run", settings, stoppingAfter(4)).folder;
            resume({run});
            QCOMPARE(traceOf(run), traceOf(unbroken.folder));
            QCOMPARE(LoadedModel(run).task(), "generation");
        }
    }

    void aSourcesRowsAreHeldOutTogether() {
        const Sandbox sandbox;
        std::string rows = "mr,ref\n";
        for (int i = 0; i < 60; ++i) rows += std::format("source {},this is the reference with number {}\n", i % 20, i);
        const auto file = sandbox.write("a.csv", rows);
        const auto config = parseConfig(proposeConfig(file) + "model: {base: scratch/tiny}\n", sandbox / "a.yaml");
        const auto plan = makePlan(config, {});
        QCOMPARE(plan.config.task, "generation");
        QCOMPARE(plan.train.size(), 48);  // the recipe holds out a fifth of so few
        QCOMPARE(plan.validReferences.writings.size(), 4U);
        QCOMPARE(plan.validReferences.writings[0].references.size(), 3U);
    }
};

TRAINYARD_SUITE(GenerationTest)

}

#include "generation_test.moc"
