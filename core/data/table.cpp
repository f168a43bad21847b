#include "core/data/table.h"

#include "core/base/encoding.h"
#include "core/base/files.h"
#include "core/base/json.h"
#include "core/base/numbers.h"
#include "core/data/limits.h"
#include "core/data/records.h"

#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <arrow/csv/api.h>
#include <arrow/io/compressed.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/json/api.h>
#include <arrow/table.h>
#include <arrow/util/compression.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>

#include <array>
#include <format>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largestText = 2'000'000'000;  // Arrow's blocks have 32-bit sizes

template <typename T>
T checked(arrow::Result<T> result, const fs::path& file) {
    if (!result.ok()) throw InputError({.file = file, .cause = "Could not read: " + result.status().message()});
    return std::move(result).ValueUnsafe();
}

// Unlike Arrow's default memory pool, this one lets the rest of the program reuse the memory that it frees.
arrow::MemoryPool* pool() { return arrow::system_memory_pool(); }

std::shared_ptr<arrow::io::BufferReader> streamOver(std::string_view text) {
    return std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(text));
}

std::string readBytes(const fs::path& file) {
    const auto checkSize = [&](std::uintmax_t size) {
        if (size > largestText)
            throw InputError({.file = file, .cause = "This holds over 2 GB of text", .remedy = "Save it as Parquet"});
    };
    if (fs::is_regular_file(file)) checkSize(fs::file_size(file));
    auto bytes = readFile(file);
    if (lowerAscii(file.extension().string()) != ".gz") return bytes;
    const auto codec = checked(arrow::util::Codec::Create(arrow::Compression::GZIP), file);
    const auto stream = checked(arrow::io::CompressedInputStream::Make(codec.get(), streamOver(bytes), pool()), file);
    std::string text;
    for (std::shared_ptr<arrow::Buffer> block; (block = checked(stream->Read(1 << 20), file))->size() > 0;)
        checkSize(text.append(std::string_view(*block)).size());
    return text;
}

void appendCells(const std::shared_ptr<arrow::Array>& array, TableColumn& column);

// Each object as JSON whose members are all text. Null members are left out.
void appendObjects(const arrow::StructArray& objects, TableColumn& column) {
    std::vector<TableColumn> members(objects.num_fields());
    for (int i = 0; i < objects.num_fields(); ++i) appendCells(objects.field(i), members[i]);
    for (std::int64_t row = 0; row < objects.length(); ++row) {
        auto object = Json::object();
        for (int i = 0; i < objects.num_fields(); ++i)
            if (objects.field(i)->IsValid(row)) object[objects.type()->field(i)->name()] = members[i].cells[row];
        column.cells.push_back(objects.IsValid(row) ? object.dump(-1, ' ', false, Json::error_handler_t::replace) : "");
    }
}

void appendCells(const std::shared_ptr<arrow::Array>& array, TableColumn& column) {
    const auto appendLists = [&](const auto& lists) {
        TableColumn items;
        if (const auto* objects = dynamic_cast<const arrow::StructArray*>(lists.values().get()))
            appendObjects(*objects, items);
        else
            appendCells(lists.values(), items);
        for (std::int64_t row = 0; row < lists.length(); ++row) {
            const auto first = items.cells.begin() + lists.value_offset(row);
            column.cells.push_back(join(Strings(first, first + lists.value_length(row)), listSeparator));
        }
        column.holdsLists = true;
    };
    if (const auto* lists = dynamic_cast<const arrow::ListArray*>(array.get())) return appendLists(*lists);
    if (const auto* lists = dynamic_cast<const arrow::LargeListArray*>(array.get())) return appendLists(*lists);
    if (const auto* lists = dynamic_cast<const arrow::FixedSizeListArray*>(array.get())) return appendLists(*lists);

    arrow::compute::ExecContext context(pool());
    const auto cast = arrow::compute::Cast(*array, arrow::large_utf8(), arrow::compute::CastOptions::Safe(), &context);
    const auto* text = cast.ok() ? dynamic_cast<const arrow::LargeStringArray*>(cast->get()) : nullptr;
    for (std::int64_t row = 0; row < array->length(); ++row)  // images and the like read as empty
        column.cells.emplace_back(text && text->IsValid(row) ? text->GetView(row) : "");
}

void takeColumns(const std::shared_ptr<arrow::Table>& source, Table& table) {
    // Nested objects become columns such as meta.topic.
    const auto flat = checked(source->Flatten(pool()), table.file);
    for (int i = 0; i < flat->num_columns(); ++i) {
        auto& column = table.columns.emplace_back(TableColumn{.name = table.hasHeader ? flat->field(i)->name() : ""});
        for (const auto& chunk : flat->column(i)->chunks()) appendCells(chunk, column);
    }
    if (flat->num_rows() != std::ssize(table.lines))
        throw InputError({.file = table.file,
                          .cause = std::format("{} rows were read from {} lines", flat->num_rows(), table.rows()),
                          .remedy = "Put each row on a line of its own"});
}

Table readDelimited(const fs::path& file, const DataConfig& format) {
    auto records =
        evenRecords(readText(file, format.encoding), file, dataFormatOf(file) == ".csv" ? ',' : '\t', format);
    Table table{.file = file, .lines = std::move(records.lines), .delimited = true, .unevenStart = records.unevenStart};
    for (const auto& warning : records.warnings) table.warnings.push_back(file.filename().string() + ": " + warning);
    if (table.lines.empty()) return table;

    checkTableSize(file, table.rows(), records.width);
    arrow::csv::ReadOptions reading;
    arrow::csv::ParseOptions parsing;
    arrow::csv::ConvertOptions converting;
    reading.use_threads = false;
    reading.block_size = static_cast<std::int32_t>(records.text.size() + 1);
    for (std::size_t i = 0; i < records.width; ++i)
        converting.column_types[reading.column_names.emplace_back(std::to_string(i))] = arrow::utf8();
    parsing.delimiter = records.dialect.delimiter;
    parsing.quoting = records.dialect.quote.has_value();
    parsing.quote_char = records.dialect.quote.value_or('"');
    parsing.newlines_in_values = true;
    const auto reader = arrow::csv::TableReader::Make(arrow::io::IOContext(pool()), streamOver(records.text), reading,
                                                      parsing, converting);
    takeColumns(checked(checked(reader, file)->Read(), file), table);
    return table;
}

// Arrow takes text that looks like a date for a timestamp, and would spell it differently on the way back.
std::shared_ptr<arrow::DataType> withoutTimestamps(const std::shared_ptr<arrow::DataType>& type) {
    if (type->id() == arrow::Type::TIMESTAMP || type->id() == arrow::Type::NA) return arrow::utf8();
    arrow::FieldVector children;
    for (const auto& child : type->fields()) children.push_back(child->WithType(withoutTimestamps(child->type())));
    if (type->id() == arrow::Type::LIST) return arrow::list(children[0]);
    return type->id() == arrow::Type::STRUCT ? arrow::struct_(children) : type;
}

// Turns each list or object inside a list into its JSON text, and says whether there was any.
bool quoteNestedItems(Json& value) {
    if (!value.is_structured()) return false;
    bool changed = false;
    for (auto& item : value) {
        if (value.is_array() && item.is_structured()) {
            item = item.dump();
            changed = true;
        } else {
            changed = quoteNestedItems(item) || changed;
        }
    }
    return changed;
}

// Arrow refuses a list of mixed types, as the inner one of [[0, 5, "city"]] is, but it takes a list of texts.
bool quoteNestedItemsOfLines(std::string& text) {
    auto lines = split(text, "\n");
    bool changed = false;
    for (auto& line : lines) {
        if (auto row = Json::parse(line, nullptr, false); quoteNestedItems(row)) {
            line = row.dump();
            changed = true;
        }
    }
    auto quoted = join(lines, "\n");
    if (!changed || quoted.size() > largestText) return false;
    text = std::move(quoted);
    return true;
}

Table readJsonLines(const fs::path& file, const DataConfig& format) {
    auto text = withLineFeeds(readText(file, format.encoding));
    Table table{.file = file, .hasHeader = true};
    for (std::size_t start = 0, line = 1; start < text.size(); ++line) {
        const auto end = std::min(text.find('\n', start), text.size());
        if (const auto row = trimmed(std::string_view(text).substr(start, end - start)); !row.empty()) {
            table.lines.push_back(static_cast<std::int64_t>(line));
            if (!spansOneObject(row))  // Arrow crashes on a bare null
                throw InputError({file, table.lines.back(), "", "This line is not one JSON object",
                                  "Put each row on a line of its own, as {...}"});
        }
        start = end + 1;
    }
    if (table.lines.empty()) return table;

    checkJsonLinesSize(file, text, table.rows());
    arrow::json::ParseOptions parsing;
    const auto attempt = [&] {
        const arrow::json::ReadOptions reading{.use_threads = false, .block_size = static_cast<int>(text.size() + 1)};
        return checked(arrow::json::TableReader::Make(pool(), streamOver(text), reading, parsing), file)->Read();
    };
    const auto read = [&] {
        auto result = attempt();
        if (!result.ok() && quoteNestedItemsOfLines(text)) result = attempt();
        if (result.ok()) return *result;
        const auto parts = split(result.status().message(), " in row ");
        const auto row = static_cast<std::size_t>(parseInteger(parts.back()).value_or(-1));
        throw InputError({.file = file,
                          .line = row < table.rows() ? table.lines[row] : 0,
                          .cause = parts.front(),
                          .remedy = "Each line has to be one JSON object, and a key needs one type in all of them"});
    };
    auto rows = read();
    const auto inferred = arrow::struct_(rows->schema()->fields());
    if (const auto wanted = withoutTimestamps(inferred); !wanted->Equals(inferred)) {
        parsing.explicit_schema = arrow::schema(wanted->fields());
        rows = read();
    }
    takeColumns(rows, table);
    return table;
}

// The names of a ClassLabel feature, or of the one that a list feature holds.
Strings classNamesOf(const Json& feature) {
    if (feature.is_array() && feature.size() == 1) return classNamesOf(feature.front());
    if (feature.contains("feature")) return classNamesOf(feature.at("feature"));
    if (!feature.contains("names")) return {};
    const auto& names = feature.at("names");
    return names.is_array() && std::ranges::all_of(names, &Json::is_string) ? names.get<Strings>() : Strings();
}

// Hugging Face's datasets library describes the columns in the file's metadata.
void takeClassNames(const arrow::KeyValueMetadata& metadata, Table& table) {
    const auto text = metadata.Get("huggingface").ValueOr("");
    if (nestsTooDeep(text)) return;
    const auto described = Json::parse(text, nullptr, false);
    if (!described.contains("info") || !described.at("info").contains("features")) return;
    const auto& features = described.at("info").at("features");
    for (auto& column : table.columns)
        if (features.contains(column.name)) column.classNames = classNamesOf(features.at(column.name));
}

Table readParquet(const fs::path& file) {
    const auto input = checked(arrow::io::ReadableFile::Open(file.string(), pool()), file);
    const auto reader = checked(parquet::arrow::OpenFile(input, pool()), file);
    const auto metadata = reader->parquet_reader()->metadata();
    checkTableSize(file, metadata->num_rows(), metadata->num_columns());
    const auto rows = checked(reader->ReadTable(), file);
    Table table{.file = file, .hasHeader = true};
    for (std::int64_t row = 1; row <= rows->num_rows(); ++row) table.lines.push_back(row);
    takeColumns(rows, table);
    if (const auto& described = rows->schema()->metadata()) takeClassNames(*described, table);
    return table;
}

}

void Table::dropFirstRows(std::size_t count) {
    const auto end = static_cast<std::ptrdiff_t>(count);
    for (auto& column : columns) column.cells.erase(column.cells.begin(), column.cells.begin() + end);
    lines.erase(lines.begin(), lines.begin() + end);
}

std::string readText(const fs::path& file, const std::string& encoding) {
    return decodeText(readBytes(file), encoding, file);
}

std::string dataFormatOf(const fs::path& file) {
    const auto extension = lowerAscii(file.extension().string());
    return extension == ".gz" ? lowerAscii(file.stem().extension().string()) : extension;
}

bool isDataFile(const fs::path& file) {
    constexpr std::array formats{".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".parquet"};
    return std::ranges::count(formats, dataFormatOf(file)) > 0;
}

Table readTable(const fs::path& file, const DataConfig& format) {
    if (!isDataFile(file) && (file.has_extension() || format.delimiter == "auto"))
        throw InputError({.file = file,
                          .cause = "Trainyard does not read this kind of file",
                          .remedy = "Save it as .csv, .tsv, .txt, .jsonl or .parquet"});
    const auto kind = dataFormatOf(file);
    auto table = [&] {
        if (kind == ".parquet") return readParquet(file);
        return kind == ".jsonl" || kind == ".ndjson" ? readJsonLines(file, format) : readDelimited(file, format);
    }();
    checkCellSizes(table);
    if (table.rows() == 0) throw InputError({.file = file, .cause = "This has no rows"});
    return table;
}

}
