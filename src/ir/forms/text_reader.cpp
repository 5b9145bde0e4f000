#include <unordered_map>

#include "base/error.h"
#include "ir/builder.h"
#include "ir/forms/lexer.h"
#include "ir/forms/reading.h"
#include "ir/forms/syntax.h"
#include "ir/forms/text.h"
#include "ir/operation.h"
#include "ir/spelling.h"
#include "ir/well_formed.h"

namespace tileprobe::ir {
namespace {

class TextReader {
 public:
  explicit TextReader(std::string_view text) : tokens_(text) {}

  Graph read() {
    try {
      head();
      graph_.body = block(0);
      site_table();
    } catch (const InputError& cause) {
      refuse_line(tokens_.line(), cause.what());
    }
    if (const auto flaw = find_flaw(graph_))
      refuse_line(flaw->node ? node_lines_[*flaw->node] : head_line_, flaw->message);
    return std::move(graph_);
  }

 private:
  using Kind = Token::Kind;

  template <typename Read>
  void list(const Read& read_item) {
    do read_item();
    while (tokens_.accept(","));
  }

  template <typename Read>
  void bracketed(std::string_view open, std::string_view close, const Read& read_item) {
    tokens_.expect(open);
    if (!tokens_.sees(close)) list(read_item);
    tokens_.expect(close);
  }

  void head() {
    tokens_.skip_line_ends();
    tokens_.expect(kFormSignature);
    require_known_version(tokens_.take_integer("the format's version"));
    tokens_.skip_line_ends();
    tokens_.expect("graph");
    head_line_ = tokens_.line();
    graph_.name = tokens_.take_text("the graph's name");
    bracketed("(", ")", [&] {
      tokens_.skip_line_ends();
      const Token label = tokens_.take(Kind::label, "a parameter");
      tokens_.expect(":");
      graph_.parameters.push_back(define(label, type()));
    });
    graph_.site = site();
  }

  Block block(int depth) {
    if (depth > Graph::kMaxNesting) refuse("blocks are nested deeper than the limit of {}", Graph::kMaxNesting);
    tokens_.expect("{");
    Block nodes;
    for (tokens_.skip_line_ends(); !tokens_.accept("}"); tokens_.skip_line_ends()) {
      nodes.push_back(node(depth));
      if (!tokens_.sees("}")) tokens_.take(Kind::line_end, "the end of the line");
    }
    return nodes;
  }

  Node node(int depth) {
    if (node_lines_.size() == Builder::kMaxNodes)
      refuse("there are more nodes than the limit of {}", Builder::kMaxNodes);
    node_lines_.push_back(tokens_.line());
    std::vector<Token> labels;
    if (tokens_.sees(Kind::label)) {
      list([&] { labels.push_back(tokens_.take(Kind::label, "a result")); });
      tokens_.expect("=");
    }
    Node node{.operation = &operation_named(tokens_.take(Kind::word, "an operation or \"}\"").text)};
    if (tokens_.sees(Kind::label) || tokens_.sees(Kind::word) || tokens_.sees(Kind::string))
      list([&] { argument(node); });
    const Types types = result_types(node);
    if (types.size() != labels.size()) refuse("there are {} results, but {} types", labels.size(), types.size());
    for (std::size_t i = 0; i < types.size(); ++i) node.results.push_back(define(labels[i], types[i]));
    node.site = site();
    if (!tokens_.sees("{")) return node;
    do node.blocks.push_back(block(depth + 1));
    while (tokens_.accept("else"));
    return node;
  }

  void argument(Node& node) {
    if (tokens_.sees(Kind::label)) return node.operands.push_back(use());
    const std::string key = tokens_.take_text("an operand or an attribute");
    tokens_.expect("=");
    add_attribute(node.attributes, key, attribute());
  }

  /// Those that are stated, or else those that the operation infers.
  Types result_types(const Node& node) {
    if (!tokens_.accept(":")) return infer(*node.operation, graph_, node.operands, node.attributes);
    Types types;
    list([&] { types.push_back(type()); });
    return types;
  }

  Type type() {
    if (tokens_.accept("scalar")) return Type::scalar();
    Type type{.dtype = dtype_named(tokens_.take(Kind::word, "a type").text)};
    bracketed("[", "]",
              [&] { type.shape.push_back(tokens_.accept("?") ? kDynamic : tokens_.take_integer("an extent")); });
    if (tokens_.accept("in")) type.space = space_named(tokens_.take(Kind::word, "a memory space").text);
    if (tokens_.accept("at")) type.address = tokens_.take_integer("an address");
    return type;
  }

  Value define(const Token& label, const Type& type) {
    require_sound(type);
    const Value value = graph_.add_value(type, label.text);
    if (!values_.emplace(label.source, value).second) refuse("{} is defined twice", start_in_quotes(label.source));
    return value;
  }

  Value use() {
    const Token label = tokens_.take(Kind::label, "a value");
    const auto found = values_.find(label.source);
    if (found == values_.end()) refuse("{} is not defined before this use", start_in_quotes(label.source));
    return found->second;
  }

  Attribute attribute() {
    if (tokens_.sees("[")) {
      Exprs values;
      bracketed("[", "]", [&] { values.push_back(expression(0, 0)); });
      return values;
    }
    if (tokens_.sees(Kind::string) || (tokens_.sees(Kind::word) && !tokens_.is_followed_by('(')))
      return tokens_.take_text("a text");
    Lexer ahead = tokens_;
    std::string number = ahead.accept("-") ? "-" : "";
    if (!ahead.sees(Kind::real)) return expression(0, 0);
    number += ahead.take(Kind::real, "a number").source;
    tokens_ = ahead;
    if (const auto value = parse_real(number)) return *value;
    refuse("{} is not a number that a double can hold", start_in_quotes(number));
  }

  /// Takes the operators that bind at least as tightly as `precedence`.
  Expr expression(int precedence, int depth) {
    Expr left = primary(depth);
    while (true) {
      const Infix* infix = std::ranges::find(kInfixes, tokens_.peek().source, &Infix::sign);
      if (infix == std::end(kInfixes) || infix->precedence < precedence) return left;
      tokens_.expect(infix->sign);
      left = Expr::make(infix->kind, left, expression(infix->precedence + 1, depth));
    }
  }

  Expr primary(int depth) {
    if (depth > Expr::kMaxDepth) refuse("an expression is nested deeper than the limit of {}", Expr::kMaxDepth);
    if (tokens_.sees(Kind::label)) return Expr::symbol(use());
    if (tokens_.accept("(")) return expression_before(")", depth);
    if (!tokens_.sees("min") && !tokens_.sees("max")) return tokens_.take_integer("an integer expression");
    const Expr::Kind kind = *parse_expr_kind(tokens_.take_text("a function"));
    tokens_.expect("(");
    const Expr left = expression_before(",", depth);
    return Expr::make(kind, left, expression_before(")", depth));
  }

  Expr expression_before(std::string_view sign, int depth) {
    Expr inner = expression(0, depth + 1);
    tokens_.expect(sign);
    return inner;
  }

  Site site() {
    return tokens_.accept("@") ? narrowed<Site>(tokens_.take_integer("a site's number"), "site") : kNoSite;
  }

  void site_table() {
    Site number = 1;
    for (tokens_.skip_line_ends(); !tokens_.sees(Kind::end); tokens_.skip_line_ends(), ++number) {
      if (!tokens_.sees("@")) tokens_.refuse_token("a site or the end of the text");
      if (site() != number) refuse("the sites are not numbered in order: this must be @{}", number);
      tokens_.expect("=");
      const std::string call = tokens_.take_text("what was called");
      std::vector<Location> lines;
      if (tokens_.sees(Kind::string)) list([&] { lines.push_back(location()); });
      add_site(graph_.sites, number, lines, call);
    }
  }

  Location location() {
    std::string file = tokens_.take(Kind::string, "a file").text;
    tokens_.expect(":");
    return {std::move(file), narrowed<int>(tokens_.take_integer("a line number"), "line")};
  }

  Lexer tokens_;
  Graph graph_;
  std::unordered_map<std::string_view, Value> values_;
  std::size_t head_line_ = 1;
  std::vector<std::size_t> node_lines_;
};

}  // namespace

Graph from_text(std::string_view text) { return TextReader(text).read(); }

}  // namespace tileprobe::ir
