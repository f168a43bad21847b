#include "core/erniekit/translation.h"

#include <format>

namespace trainyard::erniekit {
namespace {

void readLabelCount(const Section& model, Translation& into) {
    const double count = model.number("num_labels", 2);
    if (count < 1 || count > 20'000) throw model.refusal("num_labels", "is out of range", "Use 1 to 20000");
    Strings names;
    while (static_cast<double>(names.size()) < count) names.push_back(std::format("\"{}\"", names.size()));
    if (!into.settings.contains("data.label_names"))
        into.set("data.label_names", "[" + join(names, ", ") + "]", model.pathOf("num_labels"));
}

void readSingleLabel(const Section& model, Translation& into) {
    into.set("task", "single_label");
    readLabelCount(model, into);
}

void readMultiLabel(const Section& model, Translation& into) {
    into.set("task", "multi_label");
    readLabelCount(model, into);
}

void readGeneration(const Section& model, Translation& into) {
    into.set("task", "generation");
    into.set("optimizer.epsilon", "1.0e-6");
    into.takeNumber("train.label_smoothing", model, "label_smooth", 0);
    into.takeNumber("generation.beam_size", model, "beam_size", 1);
    into.takeNumber("generation.length_penalty", model, "length_penalty", 0);
    into.takeFlag("generation.weight_sharing", model, "weight_sharing", true);
}

void readOptimization(const Section& optimization, Translation& into) {
    if (optimization.text("lr_scheduler", "linear_warmup_decay") != "linear_warmup_decay")
        throw optimization.refusal("lr_scheduler", "is not supported",
                                   "Use linear_warmup_decay, or --set schedule.type=");
    into.takeNumber("optimizer.lr", optimization, "learning_rate");
    into.takeNumber("optimizer.weight_decay", optimization, "weight_decay", 0);
    into.takeNumber("optimizer.epsilon", optimization, "epsilon");
    into.takeNumber("schedule.warmup_steps", optimization, "warmup_steps", 0);
    into.takeNumber("schedule.warmup_proportion", optimization, "warmup_proportion", 0.1);
    into.set("schedule.type", optimization.flag("use_lr_decay", false) ? "bert_linear" : "none");
    into.set("schedule.step_count", "erniekit");
    optimization.passOver({"use_default_decay", "use_dynamic_loss_scaling", "init_loss_scaling", "incr_every_n_steps",
                           "decr_every_n_nan_or_inf", "incr_ratio", "decr_ratio"});
}

}

void translateModel(const Section& model, Translation& into) {
    static const std::map<std::string, void (*)(const Section&, Translation&)> registry{
        {"ErnieClassification", readSingleLabel},
        {"MultiLabelClassification", readMultiLabel},
        {"ErnieInfillingGeneration", readGeneration}};
    model.partOf(registry)(model, into);
    readOptimization(model.section("optimization"), into);
    const auto distillation = model.section("task_distill_step2");
    into.takeNumber("schedule.distill_epochs", distillation, "td1_epoch");
    into.takeNumber("schedule.distill_batch_size", distillation, "td1_batch_size");
    const auto embedding = model.section("embedding");
    into.set("train.precision", embedding.flag("use_amp", false) ? "auto" : "fp32");
    embedding.passOver({"type", "emb_dim", "config_path", "other"});
    model.passOver({"is_dygraph"});
}

}
