#include "tests/peer/onnx_table.h"

#include "core/formats/onnx.h"

namespace trainyard::tests {

Json writeOnnxTable(const Json& request) {
    const std::int64_t rows = request.at("rows");
    const auto values = request.at("values").get<std::vector<float>>();
    const auto width = std::ssize(values) / rows;
    std::vector<float> reversed;
    for (auto row = values.end(); row != values.begin(); row -= width)
        reversed.insert(reversed.end(), row - width, row);

    OnnxGraph graph;
    const auto index = graph.addInput({"rows", OnnxType::Int64, {"count"}});
    const auto rowsOf = [&](const char* name, const std::vector<float>& table) {
        return graph.node("Gather", {graph.floats(name, makeTensor({rows, width}, table)), index});
    };
    const auto doubled = graph.node("Mul", {rowsOf("reversed", reversed), graph.number(2)});
    graph.addOutput({"sums", OnnxType::Float, {"count", width}}, graph.node("Add", {rowsOf("table", values), doubled}));
    graph.write(request.at("file").get<std::string>(), {}, 0);
    return {};
}

}
