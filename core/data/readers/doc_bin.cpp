#include "core/data/readers/doc_bin.h"

#include "core/base/files.h"
#include "core/base/json.h"
#include "core/base/path_text.h"
#include "core/data/limits.h"
#include "core/data/readers/arrow_support.h"

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/file.h>
#include <arrow/util/compression.h>

namespace trainyard {
namespace {

// Takes the values as they are parsed. A tree of them would have no bound on its depth, and take far more memory.
class DocBinCollector final : public nlohmann::json_sax<Json> {
public:
    DocBinCollector(DocBin& bin, const std::filesystem::path& file) : m_bin(bin), m_file(file) {}

    bool null() override { return true; }
    bool boolean(bool value) override { return addScore(value ? 1 : 0); }
    bool number_integer(number_integer_t value) override { return addScore(static_cast<double>(value)); }
    bool number_float(number_float_t value, const string_t& /*text*/) override { return addScore(value); }

    bool number_unsigned(number_unsigned_t value) override {
        if (m_part == "attrs") m_bin.attributes.push_back(value);
        return m_bin.attributes.size() <= mostAttributes && addScore(static_cast<double>(value));
    }

    bool string(string_t& value) override {
        if (m_part == "strings") m_bin.strings.push_back(value);
        return isUtf8(value);
    }

    bool binary(binary_t& value) override {
        if (m_part == "tokens")
            m_bin.tokens = std::move(value);
        else if (m_part == "spaces")
            m_bin.spaces = std::move(value);
        else if (m_part == "lengths")
            m_bin.lengths = std::move(value);
        else if (m_part == "span_groups" && value.size() > 1)
            m_bin.hasSpanGroups = true;  // an empty list is one byte
        return true;
    }

    bool key(string_t& name) override {
        (m_depth == 1 ? m_part : m_category) = name;
        return isUtf8(name);
    }

    bool start_object(std::size_t /*members*/) override {
        if (m_part == "cats" && m_depth == 2) m_bin.categories.emplace_back();
        return ++m_depth <= deepest;
    }

    bool start_array(std::size_t items) override {
        if (items > mostItems)
            throw InputError({.file = m_file,
                              .cause = "This claims over 10 million documents or different words",
                              .remedy = "Save it as several files in a folder"});
        return ++m_depth <= deepest;
    }

    bool end_object() override { return leave(); }
    bool end_array() override { return leave(); }
    bool parse_error(std::size_t /*place*/, const std::string& /*token*/, const Json::exception& /*error*/) override {
        return false;
    }

private:
    static constexpr int deepest = 3;
    static constexpr std::size_t mostAttributes = 200;
    static constexpr std::size_t mostItems = 10'000'000;

    bool addScore(double score) {
        if (m_part == "cats" && !m_bin.categories.empty()) m_bin.categories.back()[m_category] = score;
        return true;
    }

    bool leave() {
        --m_depth;
        return true;
    }

    DocBin& m_bin;
    const std::filesystem::path& m_file;
    std::string m_part;
    std::string m_category;
    int m_depth = 0;
};

InputError notDocBin(const std::filesystem::path& file) {
    return InputError({.file = file,
                       .cause = "This is not a DocBin of spaCy, or it is damaged",
                       .remedy = "Write it again with DocBin.to_disk"});
}

std::string inflatedBytes(const std::filesystem::path& file) {
    readFileStart(file, 0);  // for its errors, since Arrow would wait for ever on a pipe
    // Arrow's codec for gzip also takes zlib's header.
    const auto codec = checked(arrow::util::Codec::Create(arrow::Compression::GZIP), file);
    const auto packed = checked(arrow::io::ReadableFile::Open(file.string(), arrowPool()), file);
    const auto input = checked(arrow::io::CompressedInputStream::Make(codec.get(), packed, arrowPool()), file);
    for (std::string bytes;; checkDocumentSize(file, bytes.size())) {
        const auto block = input->Read(1 << 18);
        if (!block.ok()) throw notDocBin(file);
        if ((*block)->size() == 0) return bytes;
        bytes += std::string_view(**block);
    }
}

}

DocBin readDocBin(const std::filesystem::path& file) {
    DocBin bin;
    DocBinCollector collector(bin, file);
    if (!Json::sax_parse(inflatedBytes(file), &collector, Json::input_format_t::msgpack) || bin.attributes.empty())
        throw notDocBin(file);
    return bin;
}

}
