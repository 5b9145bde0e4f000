#pragma once

#include <map>
#include <set>
#include <span>

#include "graphs/model/expression.h"
#include "ir/graph.h"

namespace tileprobe::graphs::reading {

/// The values that one run of a body gives to all that the files leave open.
struct Setting {
  std::int64_t extent = 0;  ///< Of each dynamic axis that `shapes` does not fix.
  std::int64_t datum = 0;   ///< Of a scalar that comes from data. Generated integers are no greater.
  std::map<std::string, std::int64_t> indices;  ///< Of the loops around the body.
  std::optional<std::int64_t> any_index;        ///< Of every other symbol, where the loops are not known.
  std::map<std::string, Shape> shapes;          ///< Of arguments, as far as they are known.
  std::map<std::string, Tensor> given;          ///< The arguments that the user has files for.

  [[nodiscard]] std::int64_t size_of(const std::string& argument, std::size_t axis) const;
};

/// Turns the files' expressions into the IR's. They are constants, unless they use a scalar that the body computes.
class Scalars {
 public:
  explicit Scalars(const Setting& setting) : setting_(setting) {}

  /// Each refuses a call that we do not know.
  ir::Expr expr(const model::Expression& expression);
  ir::Exprs exprs(const model::Expressions& expressions);
  std::int64_t integer(const model::Expression& expression);
  Shape integers(const model::Expressions& expressions);

  std::map<std::string, ir::Expr> defined;
  /// Asked for a symbol that is neither defined nor an index.
  std::function<std::optional<ir::Expr>(const std::string&)> resolve;
  ir::Exprs arguments;  ///< Of the call under way.
  /// The symbols that nothing gave a value, and that took the setting's datum.
  std::set<std::string> guessed;

 private:
  ir::Expr symbol(const std::string& name);
  ir::Expr call(const model::Expression& call);
  ir::Expr argument_entry(std::string_view name, const model::Expressions& operands);
  std::int64_t element(const std::string& argument, std::span<const model::Expression> indices);

  const Setting& setting_;
};

}  // namespace tileprobe::graphs::reading
