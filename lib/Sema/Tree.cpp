#include "kernelc/Sema/Tree.h"

namespace kernelc::sema {

const Expr &Expr::wholeValue() const {
  const Expr *whole = this;
  while (whole->as<Field>() || whole->as<Component>())
    whole = whole->operands.front();
  return *whole;
}

llvm::SmallVector<const Expr *> leftSpine(const Expr &root) {
  auto isLink = [](const Expr *expr) {
    if (expr->as<Each>() || expr->as<TileOperation>())
      return !expr->operands.empty();
    return expr->as<Operation>() || expr->as<Reduction>() || expr->as<Shuffle>() || expr->as<Conditional>();
  };
  llvm::SmallVector<const Expr *> spine{&root};
  while (isLink(spine.back()))
    spine.push_back(spine.back()->operands.front());
  std::reverse(spine.begin(), spine.end());
  return spine;
}

bool Function::constrainsExtents() const {
  return llvm::any_of(parameters, [](const Parameter &parameter) {
    return llvm::any_of(parameter.extents, [](const Parameter::Extent &extent) { return extent.value; });
  });
}

bool Function::hasSection(Section::Kind kind) const {
  return llvm::any_of(sections, [&](const Section &section) { return section.kind == kind; });
}

bool Function::hasEmptyReplay() const {
  auto hasText = [](const Section &section) { return section.kind == Section::Kind::Replay && !section.isBlank(); };
  return hasSection(Section::Kind::Replay) && llvm::none_of(sections, hasText);
}

const Section *Function::sectionFor(Section::Kind kind, Target target) const {
  const Section *found = nullptr;
  for (const Section &section : sections)
    if (section.kind == kind && (section.target == target || (!section.target && !found)))
      found = &section;
  return kind == Section::Kind::Replay && hasEmptyReplay() ? nullptr : found;
}

std::string Function::entryName(Section::Kind kind) const {
  std::string number = instanceNumber > 0 ? std::to_string(instanceNumber) : "";
  return (name + "_" + Section::keywordOf(kind) + number).str();
}

Flow Flow::then(Flow next) const {
  if (!fallsThrough)
    return *this;
  Flow both = either(next);
  both.fallsThrough = next.fallsThrough;
  return both;
}

Flow Flow::either(Flow other) const {
  return {fallsThrough || other.fallsThrough, breaks || other.breaks, continues || other.continues,
          returns || other.returns};
}

} // namespace kernelc::sema
