#include "core/base/numbers.h"
#include "core/base/platform.h"
#include "core/config/values.h"
#include "core/erniekit/translation.h"
#include "core/store/run_info.h"

namespace trainyard::erniekit {
namespace {

using Reading = void (*)(const Section&, Translation&);

void readPlace(const Section& section, Translation& into) {
    const auto place = lowerAscii(section.text("PADDLE_PLACE_TYPE", "cpu"));
    if (place != "cpu" && place != "gpu")
        throw section.refusal("PADDLE_PLACE_TYPE", "is not a device", "Use cpu or gpu");
    into.set("train.device", place == "gpu" ? "cuda" : "cpu");
}

void readWeights(const Section& trainer, Translation& into) {
    const auto pretrained = trainer.sections("pre_train_model");
    if (pretrained.size() > 1) throw trainer.refusal("pre_train_model", "lists several models", "Keep one");
    into.set("model.base", "scratch/tiny");
    for (const auto& model : pretrained) {
        model.passOver({"name"});
        into.takePath("model.base", model, "params_path");
    }
    if (trainer.has("load_parameters")) into.takePath("model.base", trainer, "load_parameters");
    if (into.settings["model.base"].yaml == "scratch/tiny")
        into.warnings.emplace_back("No pretrained model is named, so scratch/tiny is trained");
}

// ERNIE-kit's trainers differ only in how Paddle runs them, which does not matter here.
void readTrainer(const Section& trainer, Translation& into) {
    if (!trainer.flag("is_do_train", true))
        throw trainer.refusal("is_do_train", "asks for no training", "Use trainyard --batch evaluate");
    readPlace(trainer, into);
    readWeights(trainer, into);
    into.takeNumber("seed", trainer, "ramdom_seed");
    into.takeNumber("train.log_every_n_steps", trainer, "train_log_step");
    into.takeNumber("train.eval_every_n_steps", trainer, "eval_step");
    into.takeNumber("checkpoint.every_n_steps", trainer, "save_model_step");
    into.takeNumber("train.processes", trainer, "PADDLE_TRAINERS_NUM");
    if (const auto trainers = environmentVariable("PADDLE_TRAINERS_NUM"); !trainers.empty())
        into.set("train.processes", yamlText(trainers), "PADDLE_TRAINERS_NUM");
    if (trainer.flag("use_amp", false)) into.set("train.precision", "auto");

    if (!trainer.flag("is_eval_dev", false)) into.settings.erase("data.valid");
    if (!trainer.flag("is_eval_test", false)) into.settings.erase("data.test");
    into.set("data.valid_fraction", "0");
    if (trainer.flag("is_eval_test", false)) into.set("train.eval_test", "true");
    if (!into.settings.contains("data.valid")) into.set("checkpoint.topk", "0");
    into.output = into.pathIn(trainer, "output_path");
    into.checkpoint = into.pathIn(trainer, "load_checkpoint");
    trainer.passOver({"PADDLE_IS_FLEET", "PADDLE_IS_LOCAL", "save_inference_model", "extra_param"});
}

void readInference(const Section& inference, Translation& into) {
    readPlace(inference, into);
    into.takeNumber("train.threads", inference, "thread_num");
    into.output = into.pathIn(inference, "output_path");
    // ERNIE-kit exports a model into its output folder. Here that folder is a run, which stands for its best model.
    const auto named = into.pathIn(inference, "inference_model_path");
    auto model = named;
    while (!std::filesystem::exists(model) && model.has_relative_path()) model = model.parent_path();
    into.set("model.base", yamlText((isRunFolder(model) ? model : named).string()));
    inference.passOver({"num_labels", "extra_param"});
}

}

void translateTrainer(const Section& trainer, Translation& into) {
    static const std::map<std::string, Reading> registry{{"CustomTrainer", readTrainer},
                                                         {"CustomDynamicTrainer", readTrainer},
                                                         {"CustomGenerationTrainer", readTrainer}};
    trainer.partOf(registry, "CustomTrainer")(trainer, into);
}

void translateInference(const Section& inference, Translation& into) {
    static const std::map<std::string, Reading> registry{{"CustomInference", readInference}};
    inference.partOf(registry, "CustomInference")(inference, into);
}

}
