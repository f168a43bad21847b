#pragma once

#include "tests/support/sandbox.h"

#include <format>

namespace trainyard::tests {

// Writes a classification task in ERNIE-kit's layout. `changes` maps JSON pointers to their new values.
inline std::filesystem::path ernieKitFile(const Sandbox& sandbox, const Json& changes, int rows = 40) {
    std::string lines;
    for (int row = 0; row < rows; ++row)
        lines += std::format("{} {}\t{}\n", row % 2 == 0 ? "很差" : "很好", row, row % 2);
    sandbox.write("task/data/train/part.txt", lines);
    sandbox.write("task/data/dev/part.txt", "很差\t0\n很好\t1\n");
    const auto readerOf = [](const char* folder) {
        const Json text{{"name", "text_a"}, {"reader", {{"type", "ErnieTextFieldReader"}}}, {"max_seq_len", 16}};
        const Json label{{"name", "label"}, {"reader", {{"type", "ScalarFieldReader"}}}, {"embedding", "None"}};
        return Json{{"type", "BasicDataSetReader"},
                    {"fields", {text, label}},
                    {"config", {{"data_path", folder}, {"batch_size", 8}, {"epoch", 5}, {"shuffle", false}}}};
    };
    Json json{{"dataset_reader", {{"train_reader", readerOf("./data/train")}, {"dev_reader", readerOf("./data/dev")}}},
              {"model",
               {{"type", "ErnieClassification"},
                {"is_dygraph", 1},
                {"optimization", {{"learning_rate", 5e-5}, {"use_lr_decay", true}, {"warmup_steps", 0}}}}},
              {"trainer",
               {{"PADDLE_PLACE_TYPE", "cpu"},
                {"is_eval_dev", 1},
                {"train_log_step", 10},
                {"load_checkpoint", ""},
                {"output_path", "./output/run"}}}};
    for (const auto& [place, value] : changes.items()) json[Json::json_pointer(place)] = value;
    return sandbox.write("task/examples/classify.json", jsonText(json));
}

}
