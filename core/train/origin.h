#pragma once

#include "core/store/run_info.h"

// Where a model comes from, for its model card. It holds no path and no text of a row, since exports are handed on.
//
//   base, or base_folder   the hub name or the folder's name, of the first base model that Trainyard did not train
//   revision               the hub's commit
//   licence, licence_name, licence_link   of a base in a folder
//   train_rows, valid_rows, test_rows, folds, sites
//   mean_tokens, most_tokens, fewest_label_rows, most_label_rows   of the training rows, as the model read them
namespace trainyard {

struct Plan;

// Only the keys about the base model. `name` is as in model.base.
Facts originOfBase(const std::string& name, const std::string& revision);
Facts originOf(const Plan& plan);

}
