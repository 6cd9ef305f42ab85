#include "kernelc/Support/DiagnosticKinds.h"
#include "kernelc/Support/Limits.h"
#include "kernelc/Syntax/Token.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/ConvertUTF.h"

namespace kernelc::syntax {
namespace {

using llvm::StringRef;

constexpr std::pair<llvm::StringLiteral, TokenKind> punctuation[] = {
#define PUNCTUATION(name, spelling) {spelling, TokenKind::name},
#include "kernelc/Syntax/TokenKinds.def"
};

bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }
bool isBinaryDigit(char c) { return c == '0' || c == '1'; }

/// What a backslash and `c` stand for.
std::optional<char> escaped(char c) {
  size_t index = StringRef("ntr\\\"'").find(c);
  if (index == StringRef::npos)
    return std::nullopt;
  return "\n\t\r\\\"'"[index];
}

class Lexer {
public:
  Lexer(const SourceFile &file, DiagnosticEngine &diagnostics)
      : file(file), diagnostics(diagnostics), rest(file.text()) {}

  TokenList run() {
    for (skipTrivia(); !rest.empty() && !diagnostics.isSaturated(); skipTrivia()) {
      SourceLoc start = here();
      TokenKind kind = lexToken();
      uint32_t length = here().offset - start.offset;
      if (length > limits::tokenLength &&
          llvm::is_contained({TokenKind::Identifier, TokenKind::Integer, TokenKind::Float}, kind))
        kind = fail(start, diag::TokenTooLong, limits::tokenLength);
      result.tokens.push_back({start, length, kind});
    }
    result.tokens.push_back({here(), 0, TokenKind::End});
    return std::move(result);
  }

private:
  SourceLoc here() const { return {&file, static_cast<uint32_t>(file.text().size() - rest.size())}; }
  char peek(size_t ahead = 0) const { return ahead < rest.size() ? rest[ahead] : '\0'; }

  StringRef take(size_t count) {
    StringRef taken = rest.take_front(count);
    rest = rest.drop_front(taken.size());
    return taken;
  }

  template <typename... Arguments>
  TokenKind fail(SourceLoc loc, DiagnosticKind<Arguments...> kind,
                 const std::type_identity_t<Arguments> &...arguments) {
    diagnostics.emit(loc, kind, arguments...);
    return TokenKind::Error;
  }

  void skipTrivia() {
    while (true) {
      rest = rest.ltrim();
      if (rest.starts_with("//"))
        noteDoc(take(rest.find('\n')));
      else if (size_t end = rest.starts_with("/*") ? rest.find("*/", 2) : StringRef::npos; end != StringRef::npos)
        take(end + 2);
      else
        return;
    }
  }

  void noteDoc(StringRef comment) {
    if (!comment.consume_front("///") || comment.starts_with("/"))
      return;
    comment.consume_front(" ");
    auto [entry, isFirst] = result.docs.try_emplace(result.tokens.size());
    entry->second += (isFirst ? "" : "\n") + comment.rtrim().str();
  }

  TokenKind lexToken() {
    SourceLoc start = here();
    if (llvm::isDigit(peek()))
      return lexNumber();
    if (isWordCharacter(peek()))
      return lexWord();
    if (rest.consume_front("/*"))
      return lexUntil("*/", start, "comment");
    if (rest.consume_front(R"(""")"))
      return lexUntil(R"(""")", start, "string");
    if (rest.consume_front("\""))
      return lexString(start);
    for (const auto &[text, kind] : punctuation)
      if (text.front() == peek() && rest.consume_front(text))
        return kind;
    return fail(start, diag::StrayCharacter, take(llvm::getNumBytesForUTF8(peek())));
  }

  TokenKind lexWord() {
    return llvm::StringSwitch<TokenKind>(take(rest.find_if_not(isWordCharacter)))
#define KEYWORD(name, spelling) .Case(spelling, TokenKind::name)
#include "kernelc/Syntax/TokenKinds.def"
        .Default(TokenKind::Identifier);
  }

  /// Only a raw string can end well here, as closed comments are trivia.
  TokenKind lexUntil(StringRef closer, SourceLoc start, StringRef what) {
    take(rest.find(closer));
    if (!rest.consume_front(closer))
      return fail(start, diag::Unterminated, what);
    // The text may itself end in a quote, as an `#include` does.
    rest = rest.ltrim('"');
    return TokenKind::RawString;
  }

  TokenKind lexString(SourceLoc start) {
    TokenKind kind = TokenKind::String;
    while (!rest.consume_front("\"")) {
      if (rest.empty() || peek() == '\n')
        return fail(start, diag::Unterminated, "string");
      if (peek() == '\\' && !escaped(peek(1)))
        kind = fail(here(), diag::UnknownEscape);
      take(peek() == '\\' && escaped(peek(1)) ? 2 : 1);
    }
    return kind;
  }

  /// Returns whether there was a digit.
  bool takeDigits(bool (*isDigit)(char)) {
    return llvm::any_of(take(rest.find_if_not([=](char c) { return isDigit(c) || c == '_'; })), isDigit);
  }

  /// Takes what makes a decimal number a float, and returns whether there was any.
  bool takeFloatPart() {
    size_t before = rest.size();
    if (llvm::isDigit(peek(1)) && rest.consume_front("."))
      takeDigits(llvm::isDigit);
    size_t signEnd = peek(1) == '+' || peek(1) == '-' ? 2 : 1;
    if (llvm::toLower(peek()) == 'e' && llvm::isDigit(peek(signEnd))) {
      take(signEnd);
      takeDigits(llvm::isDigit);
    }
    rest.consume_front("f");
    return rest.size() != before;
  }

  TokenKind lexNumber() {
    SourceLoc start = here();
    auto text = [&] { return file.text().slice(start.offset, here().offset); };
    bool isDecimal = false;
    bool hasDigits = false;
    if (rest.consume_front_insensitive("0x"))
      hasDigits = takeDigits(llvm::isHexDigit);
    else if (rest.consume_front_insensitive("0b"))
      hasDigits = takeDigits(isBinaryDigit);
    else
      isDecimal = hasDigits = takeDigits(llvm::isDigit);
    bool isFloat = isDecimal && takeFloatPart();

    if (!take(rest.find_if_not(isWordCharacter)).empty() || !hasDigits)
      return fail(start, diag::MalformedNumber, text());
    if (peek(1) != '.' && rest.consume_front("."))
      return fail(start, diag::BareDecimalPoint);
    if (isDecimal && !isFloat && text().front() == '0' && text().size() > 1)
      return fail(start, diag::LeadingZero);
    return isFloat ? TokenKind::Float : TokenKind::Integer;
  }

  const SourceFile &file;
  DiagnosticEngine &diagnostics;
  StringRef rest;
  TokenList result;
};

} // namespace

StringRef spelling(TokenKind kind) {
  switch (kind) {
#define TOKEN(name, spelling)                                                                                          \
  case TokenKind::name:                                                                                                \
    return spelling;
#include "kernelc/Syntax/TokenKinds.def"
  default:
    return {};
  }
}

std::optional<TokenList> tokenize(const SourceFile &file, DiagnosticEngine &diagnostics) {
  StringRef text = file.text().take_until([](char c) { return c == '\0'; });
  const llvm::UTF8 *validEnd = text.bytes_begin();
  llvm::isLegalUTF8String(&validEnd, text.bytes_end());
  if (validEnd != file.text().bytes_end()) {
    diagnostics.emit({&file, static_cast<uint32_t>(validEnd - text.bytes_begin())}, diag::NotText);
    return std::nullopt;
  }
  return Lexer(file, diagnostics).run();
}

std::string unescape(const Token &string) {
  StringRef text = string.text().drop_front().drop_back();
  std::string result;
  for (size_t i = 0; i < text.size(); ++i)
    result += text[i] == '\\' ? *escaped(text[++i]) : text[i];
  return result;
}

} // namespace kernelc::syntax
