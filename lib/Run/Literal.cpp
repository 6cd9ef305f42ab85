#include "Literal.h"

#include "Errors.h"

namespace kernelc::run {
namespace {

class LiteralParser {
public:
  explicit LiteralParser(llvm::StringRef text) : text(text), rest(text) {}

  llvm::Error parseAll(Literal &literal) {
    RETURN_IF_ERROR(parse(literal, 0));
    rest = rest.ltrim();
    return rest.empty() ? llvm::Error::success() : expected("the end");
  }

private:
  /// Structs nest 256 deep, and a .npy header takes two levels for each.
  static constexpr unsigned maxDepth = 1024;

  llvm::Error parse(Literal &literal, unsigned depth) {
    if (depth > maxDepth)
      return refuse("brackets nest more than {} deep", maxDepth);
    for (llvm::StringRef brackets : {"[]", "()", "{}"})
      if (take(brackets.take_front())) {
        literal.kind = brackets == "{}" ? Literal::Kind::Record : Literal::Kind::List;
        return parseItems(literal, brackets.take_back(), depth);
      }
    return parseWord(literal.word);
  }

  llvm::Error parseItems(Literal &literal, llvm::StringRef close, unsigned depth) {
    while (!take(close)) {
      Literal &item = literal.items.emplace_back();
      if (literal.kind == Literal::Kind::Record) {
        RETURN_IF_ERROR(parseWord(item.key));
        if (!take(":"))
          return expected("':'");
      }
      RETURN_IF_ERROR(parse(item, depth + 1));
      if (!take(",") && !rest.starts_with(close))
        return expected("',' or '" + close.str() + "'");
    }
    return llvm::Error::success();
  }

  llvm::Error parseWord(llvm::StringRef &word) {
    for (llvm::StringRef quote : {"'", "\""})
      if (take(quote)) {
        word = takeUntil(quote);
        return take(quote) ? llvm::Error::success() : expected("a closing quote");
      }
    word = takeUntil("[](){},:'\" \t\r\n");
    return word.empty() ? expected("a value") : llvm::Error::success();
  }

  bool take(llvm::StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  llvm::StringRef takeUntil(llvm::StringRef stops) {
    llvm::StringRef taken = rest.take_front(rest.find_first_of(stops));
    rest = rest.drop_front(taken.size());
    return taken;
  }

  llvm::Error expected(const std::string &what) const {
    if (rest.empty())
      return refuse("expected {} at the end", what);
    return refuse("expected {} at character {}", what, text.size() - rest.size() + 1);
  }

  llvm::StringRef text;
  llvm::StringRef rest;
};

} // namespace

const Literal *Literal::find(llvm::StringRef wanted) const {
  auto found = std::ranges::find(items, wanted, &Literal::key);
  return found == items.end() ? nullptr : &*found;
}

llvm::Expected<Literal> parseLiteral(llvm::StringRef text) {
  Literal literal;
  RETURN_IF_ERROR(LiteralParser(text).parseAll(literal));
  return literal;
}

} // namespace kernelc::run
