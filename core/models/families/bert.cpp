#include "core/base/strings.h"
#include "core/models/families/registry.h"

#include <format>
#include <stdexcept>

namespace trainyard {
namespace {

// The fallbacks are those of the configuration classes in transformers.
EncoderSpec bertSpec(const Json& config) {
    if (const auto kind = valueOr<std::string>(config, "position_embedding_type", "absolute"); kind != "absolute")
        throw std::invalid_argument(std::format("positions of the kind {} are not supported", inQuotes(kind)));
    if (valueOr(config, "is_decoder", false)) throw std::invalid_argument("a decoder is not supported");
    const double dropout = valueOr(config, "hidden_dropout_prob", 0.1);
    return {.vocabulary = valueOr(config, "vocab_size", 30522),
            .width = valueOr(config, "hidden_size", 768),
            .layers = valueOr(config, "num_hidden_layers", 12),
            .heads = valueOr(config, "num_attention_heads", 12),
            .intermediate = valueOr(config, "intermediate_size", 3072),
            .positions = valueOr(config, "max_position_embeddings", 512),
            .tokenTypes = valueOr(config, "type_vocab_size", 2),
            .taskTypes = valueOr(config, "use_task_id", false) ? valueOr(config, "task_type_vocab_size", 3) : 0,
            .activation = activationNamed(valueOr<std::string>(config, "hidden_act", "gelu")),
            .normEpsilon = valueOr(config, "layer_norm_eps", 1e-12),
            .hiddenDropout = dropout,
            .attentionDropout = valueOr(config, "attention_probs_dropout_prob", 0.1),
            .attentionOutputDropout = dropout,
            .headDropout = valueOr(config, "classifier_dropout", dropout),
            .initialDeviation = valueOr(config, "initializer_range", 0.02)};
}

}

Family bertFamily() {
    return {.modelType = "bert",
            .className = "Bert",
            .prefix = "bert.",
            .layerPrefix = "encoder.layer.",
            .modules = {{"embeddings.token", "embeddings.word_embeddings"},
                        {"embeddings.position", "embeddings.position_embeddings"},
                        {"embeddings.type", "embeddings.token_type_embeddings"},
                        {"embeddings.task", "embeddings.task_type_embeddings"},
                        {"embeddings.norm", "embeddings.LayerNorm"},
                        {"query", "attention.self.query"},
                        {"key", "attention.self.key"},
                        {"value", "attention.self.value"},
                        {"attention_output", "attention.output.dense"},
                        {"attention_norm", "attention.output.LayerNorm"},
                        {"intermediate", "intermediate.dense"},
                        {"output", "output.dense"},
                        {"output_norm", "output.LayerNorm"},
                        {"head.dense", "pooler.dense"},
                        {"head.output", "classifier"},
                        {"token_head.output", "classifier"},
                        {"writer.dense", "cls.predictions.transform.dense"},
                        {"writer.norm", "cls.predictions.transform.LayerNorm"},
                        {"writer.output.weight", "cls.predictions.decoder.weight"},
                        {"writer.output.bias", "cls.predictions.bias"}},
            .headDenseInEncoder = true,
            .headModules = {"pooler", "classifier"},
            .readSpec = bertSpec};
}

}
