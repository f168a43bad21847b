#include "core/backend/decoder/cached_sequences.h"

#include <ATen/ops/empty.h>
#include <c10/core/InferenceMode.h>

#include <set>
#include <stdexcept>

namespace trainyard::backend {

CachedSequences::CachedSequences(LanguageModel& model, EncoderSpec spec, const Pass& settings)
    : m_model(model), m_spec(std::move(spec)), m_settings(settings.over(m_noTokens)), m_options(settings.device) {}

CachedSequences::Sequence CachedSequences::withRoom(const Sequence& sequence, std::int64_t tokens) const {
    const auto room = tokens + std::max<std::int64_t>(64, tokens / 4);
    const auto stored = at::empty({m_spec.layers, room, 2 * m_spec.keyValueHeads() * m_spec.headWidth()}, m_options);
    if (sequence.length > 0) stored.narrow(1, 0, sequence.length).copy_(sequence.stored.narrow(1, 0, sequence.length));
    return {stored, sequence.length};
}

void CachedSequences::compute(const std::vector<Stretch>& stretches, bool decodingStep, const at::Tensor& vectors) {
    if (stretches.empty()) return;
    Batch batch;
    std::vector<History> histories;
    for (const auto& [sequence, tokens, extension] : stretches) {
        histories.push_back({{std::ssize(batch.tokens), std::ssize(tokens)}, sequence->stored, sequence->length});
        batch.tokens.insert(batch.tokens.end(), tokens.begin(), tokens.end());
        for (std::int64_t i = 0; i < std::ssize(tokens); ++i) batch.positions.push_back(sequence->length + i);
        batch.outputRows.push_back(std::ssize(batch.tokens) - 1);
    }
    batch.offsets.push_back(std::ssize(batch.tokens));
    batch.outputOffsets = {0, std::ssize(batch.outputRows)};
    auto pass = m_settings.over(batch);
    pass.decodingStep = decodingStep;
    Upload upload(pass.device);
    pass.stage({}, upload);
    upload.send();
    auto places = m_model.decoder().placesOf(pass);
    places.histories = std::move(histories);
    const auto last = m_model.decoder().forward(pass, places);
    for (std::int64_t i = 0; i < std::ssize(stretches); ++i) {
        stretches[i].sequence->length += std::ssize(stretches[i].tokens);
        vectors[stretches[i].extension].copy_(last[i]);
    }
}

std::vector<float> CachedSequences::extend(std::span<const Extension> extensions) {
    if (extensions.empty()) return {};
    std::set<std::int64_t> named;
    for (const auto& [sequence, tokens] : extensions) {  // before any sequence changes
        if (tokens.empty() || !named.insert(sequence).second)
            throw std::invalid_argument("Each extension needs tokens, and a sequence of its own");
        m_model.decoder().checkTokens(tokens, m_sequences[sequence].length + std::ssize(tokens));
    }

    // Single tokens and prompts take different kernels, so a sequence's logits depend on its own extension alone.
    const c10::InferenceMode guard;
    const auto vectors = at::empty({std::ssize(extensions), m_spec.width}, m_options);
    std::vector<Stretch> steps;
    std::vector<Stretch> prompts;
    std::size_t promptTokens = 0;
    const auto groupSize = static_cast<std::size_t>(m_model.groupSize());
    for (std::int64_t i = 0; i < std::ssize(extensions); ++i) {
        const std::span tokens = extensions[i].tokens;
        auto& sequence = m_sequences[extensions[i].sequence];
        const auto length = sequence.length + std::ssize(tokens);
        if (!sequence.stored.defined() || sequence.stored.size(1) < length) sequence = withRoom(sequence, length);
        if (tokens.size() == 1) {
            steps.push_back({&sequence, tokens, i});
            continue;
        }
        for (std::size_t first = 0; first < tokens.size(); first += groupSize) {
            const auto stretch = tokens.subspan(first, std::min(groupSize, tokens.size() - first));
            if (promptTokens + stretch.size() > groupSize) {
                compute(std::exchange(prompts, {}), false, vectors);
                promptTokens = 0;
            }
            prompts.push_back({&sequence, stretch, i});
            promptTokens += stretch.size();
        }
    }
    compute(prompts, false, vectors);
    compute(steps, true, vectors);

    auto pass = m_settings;
    pass.decodingStep = true;
    const auto logits = m_model.logitsOf(pass, vectors).cpu();
    return {logits.const_data_ptr<float>(), logits.const_data_ptr<float>() + logits.numel()};
}

void CachedSequences::truncate(std::int64_t sequence, std::int64_t length) {
    if (length <= 0)
        m_sequences.erase(sequence);
    else if (const auto found = m_sequences.find(sequence); found != m_sequences.end())
        found->second.length = std::min(found->second.length, length);
}

void CachedSequences::copy(std::int64_t from, std::int64_t to) {
    const c10::InferenceMode guard;
    const auto& source = m_sequences[from];
    m_sequences[to] = withRoom(source, source.length);
}

}
