#include "core/models/families/registry.h"

namespace trainyard {
namespace {

EncoderSpec distilbertSpec(const Json& config) {
    return {.vocabulary = valueOr(config, "vocab_size", 30522),
            .width = valueOr(config, "dim", 768),
            .layers = valueOr(config, "n_layers", 6),
            .heads = valueOr(config, "n_heads", 12),
            .intermediate = valueOr(config, "hidden_dim", 3072),
            .positions = valueOr(config, "max_position_embeddings", 512),
            .tokenTypes = valueOr(config, "added_type_vocab_size", 0),
            .activation = activationNamed(valueOr<std::string>(config, "activation", "gelu")),
            .headActivation = Activation::Relu,
            .hiddenDropout = valueOr(config, "dropout", 0.1),
            .attentionDropout = valueOr(config, "attention_dropout", 0.1),
            .attentionOutputDropout = 0,
            .headDropout = valueOr(config, "seq_classif_dropout", 0.2),
            .initialDeviation = valueOr(config, "initializer_range", 0.02),
            .linearHeadUsesHiddenDropout = true};
}

}

Family distilbertFamily() {
    return {.modelType = "distilbert",
            .className = "DistilBert",
            .prefix = "distilbert.",
            .layerPrefix = "transformer.layer.",
            .modules = {{"embeddings.token", "embeddings.word_embeddings"},
                        {"embeddings.position", "embeddings.position_embeddings"},
                        {"embeddings.type", "embeddings.token_type_embeddings"},
                        {"embeddings.norm", "embeddings.LayerNorm"},
                        {"query", "attention.q_lin"},
                        {"key", "attention.k_lin"},
                        {"value", "attention.v_lin"},
                        {"attention_output", "attention.out_lin"},
                        {"attention_norm", "sa_layer_norm"},
                        {"intermediate", "ffn.lin1"},
                        {"output", "ffn.lin2"},
                        {"output_norm", "output_layer_norm"},
                        {"head.dense", "pre_classifier"},
                        {"head.output", "classifier"},
                        {"token_head.output", "classifier"},
                        {"writer.dense", "vocab_transform"},
                        {"writer.norm", "vocab_layer_norm"},
                        {"writer.output.weight", "vocab_projector.weight"},
                        {"writer.output.bias", "vocab_projector.bias"}},
            .headModules = {"pre_classifier", "classifier"},
            .typeCountKey = "added_type_vocab_size",
            .readSpec = distilbertSpec,
            .layerCountKey = "n_layers"};
}

}
