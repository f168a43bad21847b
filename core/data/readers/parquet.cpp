#include "core/base/json.h"
#include "core/data/limits.h"
#include "core/data/readers/arrow_support.h"
#include "core/data/readers/table_reader.h"

#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>

namespace trainyard {
namespace {

namespace fs = std::filesystem;

void appendCells(const std::shared_ptr<arrow::Array>& array, TableColumn& column);

// Calls `use` if the array holds lists of any kind, and returns whether it does.
template <typename Use>
bool withLists(const arrow::Array& array, const Use& use) {
    const auto useIf = [&](const auto* lists) {
        if (lists) use(*lists);
        return lists != nullptr;
    };
    return useIf(dynamic_cast<const arrow::ListArray*>(&array)) ||
           useIf(dynamic_cast<const arrow::LargeListArray*>(&array)) ||
           useIf(dynamic_cast<const arrow::FixedSizeListArray*>(&array));
}

// Lists and objects stay so, and all else becomes text. An object's null members are left out.
std::vector<Json> jsonValuesOf(const std::shared_ptr<arrow::Array>& array) {
    std::vector<Json> values;
    const auto takeLists = [&](const auto& lists) {
        const auto items = jsonValuesOf(lists.values());
        for (std::int64_t row = 0; row < lists.length(); ++row) {
            const auto first = items.begin() + lists.value_offset(row);
            values.emplace_back(Json::array_t(first, first + lists.value_length(row)));
        }
    };
    if (const auto* objects = dynamic_cast<const arrow::StructArray*>(array.get())) {
        values.assign(objects->length(), Json::object());
        for (int i = 0; i < objects->num_fields(); ++i) {
            auto members = jsonValuesOf(objects->field(i));
            for (std::size_t row = 0; row < values.size(); ++row)
                if (!members[row].is_null()) values[row][objects->type()->field(i)->name()] = std::move(members[row]);
        }
    } else if (!withLists(*array, takeLists)) {
        TableColumn texts;
        appendCells(array, texts);
        for (auto& text : texts.cells) values.emplace_back(std::move(text));
    }
    for (std::int64_t row = 0; row < array->length(); ++row)
        if (!array->IsValid(row)) values[row] = nullptr;
    return values;
}

void appendObjects(const std::shared_ptr<arrow::Array>& objects, TableColumn& column) {
    for (const auto& object : jsonValuesOf(objects))
        column.cells.push_back(object.is_null() ? "" : object.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void appendCells(const std::shared_ptr<arrow::Array>& array, TableColumn& column) {
    const auto appendLists = [&](const auto& lists) {
        TableColumn items;
        if (lists.values()->type_id() == arrow::Type::STRUCT)
            appendObjects(lists.values(), items);
        else
            appendCells(lists.values(), items);
        for (std::int64_t row = 0; row < lists.length(); ++row) {
            const auto first = items.cells.begin() + lists.value_offset(row);
            column.cells.push_back(join(Strings(first, first + lists.value_length(row)), listSeparator));
        }
        column.holdsLists = true;
        column.type = items.type;
    };
    if (withLists(*array, appendLists)) return;

    column.type = arrow::is_integer(array->type_id())     ? CellType::Integer
                  : arrow::is_floating(array->type_id())  ? CellType::Real
                  : array->type_id() == arrow::Type::BOOL ? CellType::Boolean
                                                          : CellType::Text;
    arrow::compute::ExecContext context(arrowPool());
    const auto cast = arrow::compute::Cast(*array, arrow::large_utf8(), arrow::compute::CastOptions::Safe(), &context);
    const auto* text = cast.ok() ? dynamic_cast<const arrow::LargeStringArray*>(cast->get()) : nullptr;
    for (std::int64_t row = 0; row < array->length(); ++row)  // images and the like read as empty
        column.cells.emplace_back(text && text->IsValid(row) ? text->GetView(row) : "");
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
Json featuresOf(const arrow::Schema& schema) {
    const auto text = schema.metadata() ? schema.metadata()->Get("huggingface").ValueOr("") : "";
    const auto described = nestsTooDeep(text) ? Json() : Json::parse(text, nullptr, false);
    const bool hasFeatures = described.contains("info") && described.at("info").contains("features");
    return hasFeatures ? described.at("info").at("features") : Json();
}

class ParquetReader final : public TableReader {
public:
    ParquetReader(const fs::path& file, const DataConfig& format, const ReadOptions& options)
        : m_file(file), m_isWhole(options.partBytes == wholeFile), m_keepsNan(format.readsAsFirstRelease()) {
        parquet::ReaderProperties reading(arrowPool());
        reading.enable_buffered_stream();  // or a row group, which may be the whole file, is read at once
        parquet::ArrowReaderProperties converting;
        converting.set_pre_buffer(false);
        converting.set_batch_size(rowsPerBatch);
        parquet::arrow::FileReaderBuilder builder;
        const auto opened =
            builder.Open(checked(arrow::io::ReadableFile::Open(file.string(), arrowPool()), file), reading);
        m_reader =
            checked(opened.ok() ? builder.memory_pool(arrowPool())->properties(converting)->Build() : opened, file);
        const auto metadata = m_reader->parquet_reader()->metadata();
        checkTableSize(file, m_isWhole ? metadata->num_rows() : rowsPerBatch, metadata->num_columns());
        m_batches = checked(m_reader->GetRecordBatchReader(), file);
        std::shared_ptr<arrow::Schema> schema;
        if (m_reader->GetSchema(&schema).ok()) m_features = featuresOf(*schema);
    }

    std::optional<Table> next() override {
        Table table{.file = m_file, .hasHeader = true};
        while (const auto batch = checked(m_batches->Next(), m_file)) {
            std::size_t place = 0;
            for (int i = 0; i < batch->num_columns(); ++i)
                appendColumn(batch->column(i), batch->column_name(i), m_features, batch->column_name(i), table, place);
            for (std::int64_t row = 0; row < batch->num_rows(); ++row) table.lines.push_back(++m_rows);
            if (!m_isWhole) break;
        }
        return table.rows() == 0 ? std::nullopt : std::optional(std::move(table));
    }

private:
    static constexpr std::int64_t rowsPerBatch = 4096;

    // Nested objects become columns such as meta.topic.
    void appendColumn(const std::shared_ptr<arrow::Array>& array, const std::string& name, const Json& features,
                      const std::string& key, Table& table, std::size_t& place) const {
        static const Json none;
        const auto& feature = features.contains(key) ? features.at(key) : none;
        if (const auto* objects = dynamic_cast<const arrow::StructArray*>(array.get())) {
            for (int i = 0; i < objects->num_fields(); ++i) {
                const auto& member = objects->type()->field(i)->name();
                appendColumn(checked(objects->GetFlattenedField(i, arrowPool()), m_file), join({name, member}, "."),
                             feature, member, table, place);
            }
            return;
        }
        if (place == table.columns.size()) table.columns.push_back({.name = name, .classNames = classNamesOf(feature)});
        auto& column = table.columns[place++];
        appendCells(array, column);
        if (arrow::is_floating(array->type_id()) && !m_keepsNan)
            std::replace(column.cells.end() - array->length(), column.cells.end(), std::string("nan"), std::string());
    }

    fs::path m_file;
    bool m_isWhole;
    bool m_keepsNan;
    std::unique_ptr<parquet::arrow::FileReader> m_reader;
    std::unique_ptr<arrow::RecordBatchReader> m_batches;
    Json m_features;
    std::int64_t m_rows = 0;
};

}

std::unique_ptr<TableReader> openParquet(const fs::path& file, const DataConfig& format, const ReadOptions& options) {
    return std::make_unique<ParquetReader>(file, format, options);
}

}
