#include "core/backend/kernels/cpu/gemm.h"

#include "core/backend/kernels/cpu/packing.h"
#include "core/backend/kernels/cpu/parallel.h"
#include "core/backend/kernels/cpu/row_loops.h"

#include <ATen/Parallel.h>
#include <c10/util/SmallVector.h>

#include <numeric>

namespace trainyard::backend {
namespace {

constexpr std::int64_t deepestPanel = 832;  // in words, so that a panel stays in the second-level cache
constexpr std::int64_t leastSharedWork = 1 << 19;

// A stretch of a term's depth. The pieces of a slice are packed into one panel.
struct Piece {
    const GemmTerm* term = nullptr;
    Factor words;
    std::int64_t from = 0;
    std::int64_t depth = 0;
    bool endsSlice = false;
};

// The columns of a sum that one panel gives.
struct Panel {
    std::span<const Piece> pieces;
    std::int64_t line = 0;    // among the sum's columns
    std::int64_t column = 0;  // among the result's
    std::int64_t width = 0;
};

// Each term's left factor as words, in the order of the terms. One that several terms have is packed once.
c10::SmallVector<Factor, 8> leftsAsWords(const GemmKernel& kernel, std::span<const GemmSum> sums, bool shared) {
    constexpr std::int64_t blockLines = 48;
    const auto lines = sums.front().front().left.lines;
    const auto blocks = blocksOf(lines, blockLines);
    struct Packed {
        Factor left;
        std::int64_t offset = 0;
        std::int64_t stride = 0;
    };
    c10::SmallVector<Packed, 8> packed;
    const auto find = [&](const Factor& left) {
        return std::ranges::find_if(packed, [&](const Packed& each) { return each.left == left; });
    };
    std::int64_t room = 0;
    for (const auto& sum : sums)
        for (const auto& term : sum) {
            if (isMadeOfWords(kernel, term.left) || find(term.left) != packed.end()) continue;
            packed.push_back({term.left, room, spreadStride(blocksOf(term.left.depth, kernel.depthPerWord))});
            room += blocks * blockLines * packed.back().stride;
        }
    thread_local std::vector<float> buffer;
    float* first = alignedRoom(buffer, room);
    parallelFor(packed.empty() ? 0 : blocks, shared ? 1 : blocks, [&](std::int64_t begin, std::int64_t end) {
        for (auto line = begin * blockLines; line < end * blockLines; line += blockLines)
            for (const auto& [left, offset, stride] : packed)
                kernel.pack(partOf(left, line, blockLines, 0, left.depth), false, first + offset + line * stride,
                            stride);
    });
    c10::SmallVector<Factor, 8> words;
    for (const auto& sum : sums)
        for (const auto& term : sum) {
            const auto* found = find(term.left);
            words.push_back(found == packed.end()
                                ? term.left
                                : Factor{first + found->offset, lines, blocksOf(term.left.depth, kernel.depthPerWord),
                                         found->stride, 1});
        }
    return words;
}

// Cuts a sum's whole depth into slices of about one size. A cut never falls inside a quantized group.
void addPieces(c10::SmallVectorImpl<Piece>& pieces, const GemmKernel& kernel, const GemmSum& sum, const Factor* words) {
    std::int64_t total = 0;
    for (std::size_t i = 0; i < sum.size(); ++i) total += words[i].depth;
    const auto slice = blocksOf(total, blocksOf(total, deepestPanel));
    std::int64_t filled = 0;
    for (std::size_t i = 0; i < sum.size(); ++i) {
        for (std::int64_t word = 0; word < words[i].depth;) {
            const auto part = partOf(words[i], 0, words[i].lines, word, roundedUp(slice - filled, quantizedGroupSize));
            const auto from = word * kernel.depthPerWord;
            word += part.depth;
            filled = filled + part.depth < slice ? filled + part.depth : 0;
            pieces.push_back(
                {&sum[i], part, from, std::min(word * kernel.depthPerWord, sum[i].left.depth) - from, filled == 0});
        }
    }
    pieces.back().endsSlice = true;
}

// The stored weights that a piece of a panel is packed from. It starts on a quantized group, so the first `skipped`
// columns may belong to another panel.
struct Window {
    StoredMatrix matrix;
    std::int64_t skipped = 0;

    Window(const Panel& panel, const Piece& piece) : matrix(piece.term->right) {
        const bool transposed = piece.term->transposed;
        const auto column = transposed ? piece.from : panel.line;
        skipped = matrix.storage >= Storage::Int8 ? column % quantizedGroupSize : 0;
        matrix.bytes +=
            (transposed ? panel.line : piece.from) * matrix.pitch + storedBytes(matrix.storage, column - skipped);
        matrix.rows = transposed ? panel.width : piece.depth;
        matrix.columns = skipped + (transposed ? piece.depth : panel.width);
    }

    MemoryRows memory() const {
        return {matrix.bytes, matrix.rows, storedBytes(matrix.storage, matrix.columns), matrix.pitch};
    }
};

const GemmKernel* gemmWithWordsOf(std::int64_t depthPerWord) {
    const auto found = std::ranges::find(gemmKernels(), depthPerWord, &GemmKernel::depthPerWord);
    return found == gemmKernels().end() ? nullptr : &*found;
}

// Weights that are bfloat16 already only have to be moved. Neighbours in a row are a word, and are packed as a float.
void packBfloat16(const StoredMatrix& matrix, bool transposed, float* words, std::int64_t panelWidth) {
    if (transposed) {
        const Factor pairs{reinterpret_cast<const float*>(matrix.bytes), matrix.rows, matrix.columns / 2,
                           matrix.pitch / 4, 1};
        gemmWithWordsOf(1)->pack(pairs, true, words, panelWidth);
    } else {
        pairRowsLoop(reinterpret_cast<const std::uint16_t*>(matrix.bytes), matrix.pitch / 2, matrix.rows / 2,
                     panelWidth, reinterpret_cast<std::uint32_t*>(words));
    }
}

void packPiece(const GemmKernel& kernel, const Panel& panel, const Piece& piece, float* words) {
    const auto [matrix, skipped] = Window(panel, piece);
    const bool transposed = piece.term->transposed;
    const bool isWhole = panel.width == kernel.panelWidth;
    if (matrix.storage == Storage::BFloat16 && kernel.depthPerWord == 2 && isWhole && piece.depth % 2 == 0 &&
        matrix.pitch % 4 == 0) {
        packBfloat16(matrix, transposed, words, kernel.panelWidth);
        return;
    }
    const auto* floats = reinterpret_cast<const float*>(matrix.bytes);
    auto stride = matrix.pitch / std::int64_t{sizeof(float)};
    if (matrix.storage != Storage::Float32) {
        const auto decode = storedKernels().front().decode;
        if (!transposed && kernel.depthPerWord == 1 && kernel.panelWidth % quantizedGroupSize == 0 && isWhole) {
            decode(matrix, words, kernel.panelWidth);  // its rows of floats are the panel's
            return;
        }
        thread_local std::vector<float> buffer;
        stride = spreadStride(roundedUp(matrix.columns, quantizedGroupSize));
        float* decoded = alignedRoom(buffer, matrix.rows * stride);
        decode(matrix, decoded, stride);
        floats = decoded + skipped;
    }
    kernel.pack({floats, panel.width, piece.depth, transposed ? stride : 1, transposed ? 1 : stride}, true, words,
                kernel.panelWidth);
}

void multiplyBand(const GemmKernel& kernel, const Panel& panel, std::int64_t row, std::int64_t rows, Destination result,
                  const Panel* next) {
    thread_local std::vector<float> buffer;
    float* words = alignedRoom(buffer, (deepestPanel + 2 * quantizedGroupSize) * kernel.panelWidth);
    result.data += row * result.stride + panel.column;
    if (result.bias) result.bias += panel.column;
    c10::SmallVector<Factor, 8> lefts;
    std::int64_t filled = 0;
    for (const auto& piece : panel.pieces) {
        packPiece(kernel, panel, piece, words + filled * kernel.panelWidth);
        lefts.push_back(partOf(piece.words, row, rows, 0, piece.words.depth));
        filled += piece.words.depth;
        if (!piece.endsSlice) continue;
        MemoryRows upcoming;
        if (&piece != &panel.pieces.back())
            upcoming = Window(panel, *(&piece + 1)).memory();
        else if (next)
            upcoming = Window(*next, next->pieces.front()).memory();
        kernel.multiplyPanel({lefts.data(), lefts.size()}, words, panel.width, result, upcoming);
        result.bias = nullptr;
        result.accumulates = true;
        lefts.clear();
        filled = 0;
    }
}

}

const std::vector<GemmKernel>& gemmKernels() {
    static const auto kernels = [] {
        std::vector<GemmKernel> usable;
#ifdef TRAINYARD_X86_GEMM
        if (__builtin_cpu_supports("avx512bf16")) usable.push_back(avx512Bfloat16Gemm());
        if (__builtin_cpu_supports("avx512f")) usable.push_back(avx512Gemm());
        if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) usable.push_back(avx2Gemm());
#endif
        return usable;
    }();
    return kernels;
}

const GemmKernel* fastestGemm(bool bfloat16) {
    const auto* paired = bfloat16 ? gemmWithWordsOf(2) : nullptr;
    return paired ? paired : gemmWithWordsOf(1);
}

const GemmKernel* preferredGemm(bool bfloat16) { return gemmWithWordsOf(bfloat16 ? 2 : 1); }

void gemm(const GemmKernel& kernel, const Factor& left, const Factor& right, const Destination& result) {
    const bool transposed = right.depthStride == 1;
    const StoredMatrix matrix{.bytes = reinterpret_cast<const std::byte*>(right.data),
                              .rows = transposed ? right.lines : right.depth,
                              .columns = transposed ? right.depth : right.lines,
                              .pitch =
                                  storedBytes(Storage::Float32, transposed ? right.lineStride : right.depthStride)};
    const GemmSum sum{{left, matrix, transposed}};
    gemm(kernel, {&sum, 1}, result);
}

void gemm(const GemmKernel& kernel, std::span<const GemmSum> sums, const Destination& result) {
    const auto rows = sums.front().front().left.lines;
    std::int64_t work = 0;
    for (const auto& sum : sums)
        for (const auto& term : sum) work += rows * term.left.depth * std::max(term.columns(), kernel.panelWidth);
    if (work == 0) return;
    const bool shared = work >= leastSharedWork;

    const auto words = leftsAsWords(kernel, sums, shared);
    c10::SmallVector<c10::SmallVector<Piece, 8>, 3> pieces(sums.size());
    c10::SmallVector<Panel, 64> panels;
    for (std::size_t i = 0, term = 0; i < sums.size(); term += sums[i++].size()) {
        addPieces(pieces[i], kernel, sums[i], &words[term]);
        const auto columns = sums[i].front().columns();
        const auto first = panels.empty() ? 0 : panels.back().column + panels.back().width;
        for (std::int64_t line = 0; line < columns; line += kernel.panelWidth)
            panels.push_back({{pieces[i].data(), pieces[i].size()},
                              line,
                              first + line,
                              std::min(kernel.panelWidth, columns - line)});
    }

    // The rows are cut into bands only as far as it takes to give every thread the same work. A thread takes its bands
    // of a panel as one, and so packs the panel once.
    const std::int64_t threads = shared ? at::get_num_threads() : 1;
    const auto bands = std::min(threads / std::gcd(threads, std::ssize(panels)), blocksOf(rows, 48));
    const auto bandRows = roundedUp(blocksOf(rows, bands), 6);
    const auto tasks = std::ssize(panels) * bands;
    parallelFor(tasks, shared ? 1 : tasks, [&](std::int64_t begin, std::int64_t end) {
        for (auto task = begin; task < end;) {
            const auto last = std::min(end, roundedUp(task + 1, bands));
            if (const auto row = task % bands * bandRows; row < rows)
                multiplyBand(kernel, panels[task / bands], row, (last - task) * bandRows, result,
                             last < end ? &panels[last / bands] : nullptr);
            task = last;
        }
    });
}

}
