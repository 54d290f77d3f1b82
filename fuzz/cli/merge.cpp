// `warpfuzz merge`: joins the shards of a campaign.
#include "fuzz/cli/campaign_output.hpp"

namespace wf::cli {
namespace {

Exit merge(const Arguments& arguments) {
  if (arguments.operands.empty()) throw UsageError("merge needs the shards' folders");
  campaign::Folder folder(out_folder(arguments));
  const auto own = folder.load();
  std::vector<campaign::Record> records;
  for (const std::string& shard : arguments.operands) {
    if (auto record = folder.take_in(shard)) records.push_back(std::move(*record));
  }
  // What is in the folder already must not pass for tonight's result.
  if (records.empty()) {
    std::string message = "no shard has a record to merge";
    for (const std::string& note : folder.notes()) message += "\n  " + note;
    throw std::runtime_error(message);
  }
  if (own) records.push_back(*own);
  const campaign::Record merged = campaign::merge(records);
  folder.save(merged);
  return conclude(merged, folder, arguments);
}

const bool registered = register_verb({
    .name = "merge",
    .operands = "DIR... --out DIR",
    .summary = "join a campaign's shards into one record, corpus and report",
    .options = {out_option, only_new_option},
    .run = merge,
});

}  // namespace
}  // namespace wf::cli
