#include "core/models/families.h"

#include "core/base/error.h"
#include "core/base/strings.h"

#include <format>

namespace trainyard {
namespace {

Activation activationNamed(const std::string& name) {
    if (name == "gelu") return Activation::Gelu;
    if (name == "gelu_new" || name == "gelu_pytorch_tanh") return Activation::GeluTanh;
    if (name == "relu") return Activation::Relu;
    throw std::invalid_argument(std::format("the activation {} is not supported", inQuotes(name)));
}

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

EncoderSpec robertaSpec(const Json& config) {
    auto spec = bertSpec(config);
    spec.firstPosition = std::int64_t{valueOr(config, "pad_token_id", 1)} + 1;
    spec.headInputDropout = spec.headDropout;
    return spec;
}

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
            .initialDeviation = valueOr(config, "initializer_range", 0.02)};
}

std::vector<Family> makeFamilies() {
    const Family bert{.modelType = "bert",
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
                                  {"writer.dense", "cls.predictions.transform.dense"},
                                  {"writer.norm", "cls.predictions.transform.LayerNorm"},
                                  {"writer.output.weight", "cls.predictions.decoder.weight"},
                                  {"writer.output.bias", "cls.predictions.bias"}},
                      .headDenseInEncoder = true,
                      .headModules = {"pooler", "classifier"},
                      .readSpec = bertSpec};
    const auto like = [](Family family, const char* modelType, const std::string& className, const char* prefix,
                         std::map<std::string, std::string> otherModules) {
        family.modelType = modelType;
        family.className = className;
        family.prefix = prefix;
        otherModules.merge(family.modules);
        family.modules = std::move(otherModules);
        return family;
    };

    auto roberta = like(bert, "roberta", "Roberta", "roberta.",
                        {{"head.dense", "classifier.dense"},
                         {"head.output", "classifier.out_proj"},
                         {"writer.dense", "lm_head.dense"},
                         {"writer.norm", "lm_head.layer_norm"},
                         {"writer.output.weight", "lm_head.decoder.weight"},
                         {"writer.output.bias", "lm_head.bias"}});
    roberta.headDenseInEncoder = false;
    roberta.headModules = {"classifier"};
    roberta.readSpec = robertaSpec;

    auto distilbert = like(bert, "distilbert", "DistilBert", "distilbert.",
                           {{"query", "attention.q_lin"},
                            {"key", "attention.k_lin"},
                            {"value", "attention.v_lin"},
                            {"attention_output", "attention.out_lin"},
                            {"attention_norm", "sa_layer_norm"},
                            {"intermediate", "ffn.lin1"},
                            {"output", "ffn.lin2"},
                            {"output_norm", "output_layer_norm"},
                            {"head.dense", "pre_classifier"},
                            {"writer.dense", "vocab_transform"},
                            {"writer.norm", "vocab_layer_norm"},
                            {"writer.output.weight", "vocab_projector.weight"},
                            {"writer.output.bias", "vocab_projector.bias"}});
    distilbert.layerPrefix = "transformer.layer.";
    distilbert.typeCountKey = "added_type_vocab_size";
    distilbert.headDenseInEncoder = false;
    distilbert.headModules = {"pre_classifier", "classifier"};
    distilbert.readSpec = distilbertSpec;

    return {bert, like(bert, "ernie", "Ernie", "ernie.", {}), distilbert, roberta,
            like(roberta, "xlm-roberta", "XLMRoberta", "roberta.", {})};
}

void checkSizes(const EncoderSpec& spec) {
    for (const auto size :
         {spec.vocabulary, spec.width, spec.layers, spec.heads, spec.intermediate, spec.positions - spec.firstPosition})
        if (size < 1 || size > 10'000'000) throw std::invalid_argument("one of its sizes is out of range");
    if (spec.width % spec.heads != 0 || spec.firstPosition < 0 || spec.tokenTypes < 0 || spec.taskTypes < 0)
        throw std::invalid_argument("its sizes do not fit together");
    for (const double rate : {spec.hiddenDropout, spec.attentionDropout, spec.headDropout})
        if (rate < 0 || rate >= 1) throw std::invalid_argument("a dropout rate is out of range");
}

}

const Family& familyOf(const Json& config, const std::filesystem::path& file) {
    static const auto families = makeFamilies();
    const auto type = config.value("model_type", Json("bert"));  // the first BERT files had none
    Strings known;
    for (const auto& family : families) {
        if (type == family.modelType) return family;
        known.push_back(family.modelType);
    }
    throw InputError({.file = file,
                      .key = "model.base",
                      .cause = std::format("The architecture {} is not supported", type.dump()),
                      .remedy = "Use a model of the type " + join(known, ", ")});
}

EncoderSpec encoderSpecOf(const Json& config, const std::filesystem::path& file) {
    const auto& family = familyOf(config, file);
    try {
        const auto spec = family.readSpec(config);
        checkSizes(spec);
        return spec;
    } catch (const std::exception& error) {
        throw InputError(
            {.file = file, .key = "model.base", .cause = std::string("This model cannot be used: ") + error.what()});
    }
}

std::string storedName(const Family& family, const std::string& name) {
    if (family.modules.contains(name)) return family.modules.at(name);
    const auto parts = split(name, ".");
    if (parts[0] == "layer")
        return std::format("{}{}{}.{}.{}", family.prefix, family.layerPrefix, parts[1], family.modules.at(parts[2]),
                           join(Strings(parts.begin() + 3, parts.end()), "."));
    const auto module = parts[0] + "." + parts[1];
    const bool inEncoder = parts[0] == "embeddings" || (module == "head.dense" && family.headDenseInEncoder);
    return (inEncoder ? family.prefix : "") + family.modules.at(module) + "." + parts[2];
}

std::string bareName(const Family& family, std::string name) {
    for (const auto& prefix : {std::string("base_model.model."), family.prefix})
        if (name.starts_with(prefix)) name.erase(0, prefix.size());
    return replaced(replaced(name, "LayerNorm.gamma", "LayerNorm.weight"), "LayerNorm.beta", "LayerNorm.bias");
}

}
