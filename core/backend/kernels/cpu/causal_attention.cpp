#include "core/backend/kernels/cpu/causal_attention.h"

#include "core/backend/kernels/cpu/causal_head.h"
#include "core/backend/kernels/cpu/parallel.h"
#include "core/backend/kernels/cpu/row_loops.h"

#include <ATen/Parallel.h>

#include <algorithm>

namespace trainyard::backend {
namespace {

Rows rowsFrom(const at::Tensor& tensor, std::int64_t row, std::int64_t column) {
    return {tensor.data_ptr<float>() + row * tensor.stride(0) + column, tensor.stride(0)};
}

// What one thread does in one go. The parts don't depend on the thread count, so neither does the order of any sum.
struct HeadPart {
    std::size_t segment = 0;
    std::int64_t keyHead = 0;
    std::int64_t part = 0;
    std::int64_t parts = 1;
};

// The heads come first, so that segments of uneven length still load the threads evenly.
template <typename Segments>
std::vector<HeadPart> headParts(const Segments& segments, const AttentionShape& shape) {
    std::vector<HeadPart> all;
    for (std::int64_t keyHead = 0; keyHead < shape.keyValueHeads; ++keyHead)
        for (std::size_t segment = 0; segment < segments.size(); ++segment) {
            const auto queries = segments[segment].rows.count;
            const std::int64_t parts = queries > 2048 ? 4 : queries > 192 ? 2 : 1;
            for (std::int64_t part = 0; part < parts; ++part) all.push_back({segment, keyHead, part, parts});
        }
    return all;
}

template <typename Body>
void forEachPart(std::span<const HeadPart> parts, const Body& body) {
    parallelFor(std::ssize(parts), 1, [&](std::int64_t begin, std::int64_t end) {
        for (auto i = begin; i < end; ++i) body(parts[i], i);
    });
}

// All but its keys and values.
CausalHead queriesOf(const GemmKernel& kernel, const HeadPart& part, RowRange rows, const AttentionShape& shape,
                     const at::Tensor& query, const at::Tensor& context) {
    const auto width = query.size(1) / shape.heads;
    const auto group = shape.heads / shape.keyValueHeads;
    const auto column = part.keyHead * group * width;
    return {.kernel = &kernel,
            .width = width,
            .group = group,
            .queries = rows.count,
            .inputs = {.query = rowsFrom(query, rows.first, column)},
            .context = rowsFrom(context, rows.first, column),
            .part = part.part,
            .parts = part.parts};
}

// Calls `body` with each key's place in the sequence and its packed row.
template <typename Body>
void forEachKey(const CausalSegment& segment, const Body& body) {
    std::int64_t key = 0;
    const auto visit = [&](RowRange range) {
        for (auto row = range.first; row < range.first + range.count; ++row) body(key++, row);
    };
    std::ranges::for_each(segment.earlier, visit);
    visit(segment.rows);
}

// Its keys and values stay valid until this thread's next call.
CausalHead headOf(const GemmKernel& kernel, const HeadPart& part, const Projections& inputs, const Attended& attended,
                  const CausalLayout& layout, Dropout dropout) {
    const auto& segment = layout.segments[part.segment];
    auto head = queriesOf(kernel, part, segment.rows, layout.shape, inputs.query, attended.context);
    const auto width = head.width;
    head.before = segment.tokensBefore();
    head.logSums = rowsFrom(attended.normalizers, segment.rows.first, part.keyHead * head.group);
    head.dropoutHeadStride = layout.mostKeys;
    head.dropoutQueryStride = layout.shape.heads * layout.mostKeys;
    head.dropout = dropout;
    head.dropout.offset += static_cast<std::uint32_t>(segment.rows.first * head.dropoutQueryStride +
                                                      part.keyHead * head.group * head.dropoutHeadStride);

    thread_local std::vector<float> gathered;
    gathered.resize(std::max<std::size_t>(gathered.size(), 2 * head.keys() * width));
    head.inputs.key = {gathered.data(), width};
    head.inputs.value = {head.inputs.key[head.keys()], width};
    const auto keys = rowsFrom(inputs.key, 0, part.keyHead * width);
    const auto values = rowsFrom(inputs.value, 0, part.keyHead * width);
    forEachKey(segment, [&](std::int64_t key, std::int64_t row) {
        std::copy_n(keys[row], width, head.inputs.key[key]);
        std::copy_n(values[row], width, head.inputs.value[key]);
    });
    return head;
}

// Several parts attend to the same keys. So each sums the gradients of its keys and values in rows of its own, and
// those are added up afterwards.
class KeyGradients {
public:
    // Takes as many of the parts as fit its room, since all of them may repeat one long start.
    KeyGradients(std::span<const HeadPart> parts, const CausalLayout& layout, const at::Tensor& key)
        : m_layout(layout), m_width(key.size(1) / layout.shape.keyValueHeads) {
        constexpr std::int64_t mostFloats = 2'000'000;
        const std::size_t threads = at::get_num_threads();
        std::size_t count = 0;
        for (; count < parts.size() && (m_starts.back() * m_width < mostFloats || count % threads != 0); ++count) {
            const auto& segment = layout.segments[parts[count].segment];
            m_starts.push_back(m_starts.back() + segment.tokensBefore() + segment.rows.count);
        }
        m_parts = parts.first(count);
        m_sums = key.new_empty({2 * m_starts.back(), m_width});
    }

    std::span<const HeadPart> parts() const { return m_parts; }

    // The part's rows for keys and for values, cleared.
    std::pair<Rows, Rows> start(std::int64_t index) const {
        for (const int kind : {0, 1})
            std::fill_n(sumsOf(index, kind).data, (m_starts[index + 1] - m_starts[index]) * m_width, 0.0F);
        return {sumsOf(index, 0), sumsOf(index, 1)};
    }

    void addTo(const Projections& gradients) const {
        const auto keyHeads = m_layout.shape.keyValueHeads;
        parallelFor(2 * keyHeads, 1, [&](std::int64_t begin, std::int64_t end) {
            for (auto task = begin; task < end; ++task) {
                const auto [kind, keyHead] = std::div(task, keyHeads);
                const auto target = rowsFrom(kind == 0 ? gradients.key : gradients.value, 0, keyHead * m_width);
                for (std::int64_t index = 0; index < std::ssize(m_parts); ++index) {
                    if (m_parts[index].keyHead != keyHead) continue;
                    const auto sums = sumsOf(index, kind);
                    forEachKey(m_layout.segments[m_parts[index].segment],
                               [&](std::int64_t key, std::int64_t row) { addLoop(target[row], sums[key], m_width); });
                }
            }
        });
    }

private:
    Rows sumsOf(std::int64_t index, std::int64_t kind) const {
        return rowsFrom(m_sums, kind * m_starts.back() + m_starts[index], 0);
    }

    const CausalLayout& m_layout;
    std::int64_t m_width;
    std::span<const HeadPart> m_parts;
    std::vector<std::int64_t> m_starts{0};
    at::Tensor m_sums;
};

}

Attended attendInBlocks(const GemmKernel& kernel, const Projections& inputs, const CausalLayout& layout,
                        Dropout dropout) {
    Attended attended{inputs.query.new_empty(inputs.query.sizes()),
                      inputs.query.new_empty({inputs.query.size(0), layout.shape.heads})};
    forEachPart(headParts(layout.segments, layout.shape), [&](const HeadPart& part, std::int64_t /*index*/) {
        attendCausalHead(headOf(kernel, part, inputs, attended, layout, dropout));
    });
    return attended;
}

void attendInBlocksBackward(const GemmKernel& kernel, const at::Tensor& gradient, const Projections& inputs,
                            const Attended& attended, const CausalLayout& layout, Dropout dropout,
                            const Projections& gradients) {
    parallelFor(2, 1, [&](std::int64_t begin, std::int64_t end) {
        for (auto kind = begin; kind < end; ++kind) {
            const auto rows = rowsFrom(kind == 0 ? gradients.key : gradients.value, 0, 0);
            for (std::int64_t row = 0; row < gradient.size(0); ++row) std::fill_n(rows[row], inputs.key.size(1), 0.0F);
        }
    });
    const auto parts = headParts(layout.segments, layout.shape);
    for (std::span left = parts; !left.empty();) {
        const KeyGradients sums(left, layout, inputs.key);
        forEachPart(sums.parts(), [&](const HeadPart& part, std::int64_t index) {
            const auto head = headOf(kernel, part, inputs, attended, layout, dropout);
            const auto first = layout.segments[part.segment].rows.first;
            const auto column = part.keyHead * head.group * head.width;
            const auto [ofKeys, ofValues] = sums.start(index);
            attendCausalHeadBackward(head, rowsFrom(gradient, first, column),
                                     {rowsFrom(gradients.query, first, column), ofKeys, ofValues});
        });
        sums.addTo(gradients);
        left = left.subspan(sums.parts().size());
    }
}

at::Tensor attendInBlocksWithHistory(const GemmKernel& kernel, const Projections& inputs,
                                     std::span<const History> histories, std::int64_t layer,
                                     const AttentionShape& shape) {
    const auto keyWidth = inputs.key.size(1);
    const auto storedRows = [&](const History& history, std::int64_t column) {
        return Rows{history.stored.data_ptr<float>() + layer * history.stored.stride(0) + column, 2 * keyWidth};
    };
    for (const auto& history : histories) {
        const auto keys = rowsFrom(inputs.key, history.rows.first, 0);
        const auto values = rowsFrom(inputs.value, history.rows.first, 0);
        for (std::int64_t row = 0; row < history.rows.count; ++row) {
            std::copy_n(keys[row], keyWidth, storedRows(history, 0)[history.before + row]);
            std::copy_n(values[row], keyWidth, storedRows(history, keyWidth)[history.before + row]);
        }
    }
    auto context = inputs.query.new_empty(inputs.query.sizes());
    forEachPart(headParts(histories, shape), [&](const HeadPart& part, std::int64_t /*index*/) {
        const auto& history = histories[part.segment];
        auto head = queriesOf(kernel, part, history.rows, shape, inputs.query, context);
        head.before = history.before;
        head.inputs.key = storedRows(history, part.keyHead * head.width);
        head.inputs.value = storedRows(history, keyWidth + part.keyHead * head.width);
        head.queries == 1 ? attendLastQuery(head) : attendCausalHead(head);
    });
    return context;
}

}
