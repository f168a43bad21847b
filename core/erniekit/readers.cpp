#include "core/base/numbers.h"
#include "core/config/values.h"
#include "core/erniekit/translation.h"

#include <format>

namespace trainyard::erniekit {
namespace {

using FieldReader = void (*)(const Section& field, const std::string& column, Translation& into);

void checkTokenizer(const Section& owner, const std::string& key) {
    if (owner.text(key, "FullTokenizer") != "FullTokenizer")
        throw owner.refusal(key, "is not a tokenizer that Trainyard knows", "The known one is FullTokenizer");
}

void readText(const Section& field, const std::string& column, Translation& into) {
    if (!field.flag("need_convert", true))
        throw field.refusal("need_convert", "means a column of token ids", "Give the text, and set it to true");
    if (field.number("truncation_type", 0) != 0)
        throw field.refusal("truncation_type", "is not supported", "Use 0, which keeps the start of a long text");
    if (into.settings.contains("data.text_pair"))
        throw field.refusal("name", "is a third text", "Classification takes one or two");
    checkTokenizer(field.section("tokenizer"), "type");
    field.section("tokenizer").passOver({"split_char", "unk_token", "params"});
    field.passOver({"vocab_path"});
    into.set(into.settings.contains("data.text") ? "data.text_pair" : "data.text", column);
    into.takeNumber("data.max_length", field, "max_seq_len");
}

void readLabel(const Section& field, const std::string& column, Translation& into) {
    if (field.flag("need_convert", false)) into.takePath("data.label_names", field, "vocab_path");
    if (into.settings.contains("data.label")) throw field.refusal("name", "is a second label column", "Keep one");
    field.passOver({"max_seq_len", "truncation_type", "num_labels"});
    if (!into.settings.contains("data.label_names")) field.passOver({"vocab_path"});
    into.set("data.label", column);
}

void readLabels(const Section& field, const std::string& column, Translation& into) {
    readLabel(field, column, into);
    field.section("tokenizer").passOver({"type", "unk_token", "params"});
    into.set("data.label_separator", yamlText(field.section("tokenizer").text("split_char", " ")));
}

void readFields(const Section& reader, Translation& into) {
    static const std::map<std::string, FieldReader> registry{
        {"ErnieTextFieldReader", readText}, {"ScalarFieldReader", readLabel}, {"MultiLabelFieldReader", readLabels}};
    into.set("data.header", "false");
    int column = 0;
    for (const auto& field : reader.sections("fields")) {
        const auto read = field.section("reader").partOf(registry);
        const bool isId = field.text("name") == "qid";  // ERNIE-kit's models take it for a row's id
        if (isId) field.passOver({"tokenizer", "need_convert", "vocab_path", "max_seq_len", "truncation_type"});
        if (!isId) read(field, std::to_string(column), into);
        field.passOver({"name", "data_type", "padding_id", "embedding"});
        ++column;
    }
    if (!into.settings.contains("data.text"))
        throw reader.refusal("fields", "has no text", "Add an ErnieTextFieldReader");
}

void readInfilling(const Section& reader, Translation& into) {
    const auto extra = reader.section("config").section("extra_params");
    checkTokenizer(extra, "tokenizer");
    if (!reader.sections("fields").empty()) reader.passOver({"fields"});
    into.set("data.header", "true");
    into.set("data.target", "tgt");
    into.takeNumber("data.max_length", extra, "max_src_len", 320);
    into.takeNumber("data.max_target_length", extra, "max_tgt_len", 64);
    into.takeNumber("generation.max_new_tokens", extra, "max_dec_len", 32);
    into.takeNumber("generation.target_type", extra, "tgt_type_id", 1);
    into.takeNumber("generation.mask_prob", extra, "mask_prob");
    into.takeFlag("generation.random_noise", extra, "random_noise", false);
    into.takeFlag("generation.continuous_position", extra, "continuous_position", true);
    if (extra.flag("in_tokens", false))
        into.warnings.push_back(extra.pathOf("in_tokens") + " is not supported: batch_size counts rows");
    extra.passOver({"vocab_path", "max_seq_len", "do_lower_case"});
}

}

void translateReader(const Section& reader, Translation& into) {
    static const std::map<std::string, void (*)(const Section&, Translation&)> registry{
        {"BasicDataSetReader", readFields}, {"InfillingGenReader", readInfilling}};
    reader.partOf(registry)(reader, into);
    into.set("data.delimiter", "tab");
    into.set("data.quote", "none");
    const auto config = reader.section("config");
    if (config.number("sampling_rate", 1) != 1)
        into.warnings.push_back(config.pathOf("sampling_rate") + " is not supported: all rows are used");
    reader.passOver({"name"});
    config.passOver({"need_data_distribute", "need_generate_examples"});
}

}
