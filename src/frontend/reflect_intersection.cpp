#include "frontend/reflect_intersection.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>

#include "frontend/attributes.h"
#include "frontend/reflect_type.h"

namespace anymetal::frontend {
namespace {

using namespace clang;

/// The attribute that says what an input or an output means; empty for a buffer, or if there is none.
std::string role_of(const Decl& declaration) {
  for (const auto* attribute : declaration.specific_attrs<AnnotateAttr>()) {
    const StringRef name = attribute->getAnnotation();
    if (is_msl_attribute(name) && name != "buffer" && name != "function_constant") return name.str();
  }
  return "";
}

ir::Port port_of(const ValueDecl& declaration, QualType type) {
  return {.name = declaration.getNameAsString(),
          .role = role_of(declaration),
          .type = reflect_type(declaration.getASTContext(), type)};
}

void add_results(const FunctionDecl& declaration, std::vector<ir::Port>& outputs) {
  if (const CXXRecordDecl* record = declaration.getReturnType()->getAsCXXRecordDecl()) {
    for_each_field(*record, 0, [&](const FieldDecl& field, uint64_t offset) {
      outputs.emplace_back(port_of(field, field.getType())).member_offset = offset;
    });
  } else {
    outputs.emplace_back(port_of(declaration, declaration.getReturnType())).role = "accept_intersection";
  }
}

}  // namespace

void reflect_intersection(const FunctionDecl& declaration, ir::Function& function,
                          llvm::function_ref<void(const ParmVarDecl&)> add_buffer) {
  const Expr* word = argument_of(*find_attribute(declaration, "intersection"));
  const auto* primitive = word ? dyn_cast<StringLiteral>(word->IgnoreParenImpCasts()) : nullptr;
  if (primitive) function.primitive = primitive->getString();
  add_results(declaration, function.outputs);

  for (const ParmVarDecl* parameter : declaration.parameters()) {
    const QualType type = parameter->getType();
    const QualType pointee = type->getPointeeType();
    const bool is_payload = role_of(*parameter) == "payload" && !pointee.isNull();
    ir::Port input = port_of(*parameter, is_payload ? pointee : type);
    input.parameter = parameter->getFunctionScopeIndex();
    const bool is_buffer = pointee.isNull() ? input.type.kind == ir::Type::Kind::Opaque : pointee.hasAddressSpace();
    if (input.role.empty() && is_buffer) {
      add_buffer(*parameter);
    } else {
      function.inputs.push_back(std::move(input));
    }
  }
}

}  // namespace anymetal::frontend
