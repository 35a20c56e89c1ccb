#include "frontend/reflect.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>

#include <array>
#include <map>

#include "frontend/attributes.h"
#include "frontend/diagnostics.h"
#include "frontend/parse.h"
#include "frontend/reflect_intersection.h"
#include "frontend/reflect_ports.h"
#include "frontend/reflect_type.h"
#include "ir/handles.h"

namespace anymetal::frontend {
namespace {

using namespace clang;
using Kind = ir::Argument::Kind;

/// The attribute that gives the index, in the order of Argument::Kind.
constexpr std::array kIndexAttributes{"buffer", "threadgroup", "texture", "sampler"};

const char* index_attribute(Kind kind) { return kIndexAttributes[static_cast<size_t>(kind)]; }

std::optional<ir::Function::Kind> entry_kind(const FunctionDecl& declaration) {
  using enum ir::Function::Kind;
  static constexpr std::array<std::pair<const char*, ir::Function::Kind>, 8> kKinds{{{"kernel", Kernel},
                                                                                     {"vertex", Vertex},
                                                                                     {"fragment", Fragment},
                                                                                     {"visible", Visible},
                                                                                     {"stitchable", Visible},
                                                                                     {"intersection", Intersection},
                                                                                     {"mesh", Mesh},
                                                                                     {"object", Object}}};
  for (const auto& [name, kind] : kKinds) {
    if (find_attribute(declaration, name)) return kind;
  }
  return std::nullopt;
}

/// Reads the inputs of one function, or one input at program scope.
class Signature {
 public:
  /// For a vertex or fragment function, `stage` receives the inputs that are not resources.
  Signature(const ASTContext& context, SymbolOf symbol_of, ir::Function* stage = nullptr)
      : context_(context), errors_(context.getDiagnostics()), symbol_of_(symbol_of), stage_(stage) {}

  /// `argument` says where the value goes, and holds the guard of the struct around it, if any.
  void add(const ValueDecl& input, ir::Argument argument) {
    argument.name = input.getNameAsString();
    argument.type = reflect_type(context_, input.getType());
    if (const AnnotateAttr* guard = find_attribute(input, "function_constant")) {
      if (const VarDecl* variable = variable_in(*guard)) {
        argument.guard_symbol = symbol_of_(*variable);
      } else {
        report(errors_, guard->getLocation(), "'function_constant' must name a boolean constant at program scope");
      }
    }
    if (stage_ && reflect_stage_input(input, argument, symbol_of_, *stage_)) return;
    if (const AnnotateAttr* builtin = builtin_of(input)) {
      reflect_builtin(input, *builtin, argument);
    } else if (reflect_resource(input, argument)) {
      read_index(input, argument);
    } else {
      return add_other(input, argument);
    }
    const bool is_of_the_grid =
        argument.kind == Kind::Builtin && argument.builtin <= ir::Builtin::ThreadIndexInThreadgroup;
    if (stage_ && (is_of_the_grid || argument.kind == Kind::Threadgroup))
      unsupported_ = "the argument '" + argument.name + "' in a render stage";
    inputs_.push_back(&input);
    arguments_.push_back(std::move(argument));
  }

  std::vector<ir::Argument> finish() {
    for (const size_t position : unnumbered_) number(*inputs_[position], arguments_[position]);
    for (auto [input, argument] : llvm::zip(inputs_, arguments_)) spell(*input, argument);
    return std::move(arguments_);
  }

  /// An input that Apple's compiler accepts spoils only its own kernel, when a pipeline is made of it.
  const std::string& unsupported() const { return unsupported_; }

 private:
  bool is_library(SourceLocation location) const { return context_.getSourceManager().isInSystemHeader(location); }

  static const AnnotateAttr* builtin_of(const ValueDecl& input) {
    for (const auto* attribute : input.specific_attrs<AnnotateAttr>()) {
      if (builtin_named(attribute->getAnnotation())) return attribute;
    }
    return nullptr;
  }

  void reflect_builtin(const ValueDecl& input, const AnnotateAttr& attribute, ir::Argument& argument) {
    argument.kind = Kind::Builtin;
    argument.builtin = *builtin_named(attribute.getAnnotation());
    const bool is_position = argument.builtin <= ir::Builtin::GridOrigin;
    const ir::Type& type = argument.type;
    const bool is_unsigned = type.scalar == ir::Scalar::UInt || type.scalar == ir::Scalar::UShort;
    if (type.kind != ir::Type::Kind::Numeric || input.getType()->isRecordType() || !is_unsigned ||
        type.rows > (is_position ? 3 : 1)) {
      report(
          errors_, input.getLocation(),
          "type %0 is not valid for attribute '%1'; it must be uint or ushort%select{|, or a vector of two or three}2")
          << input.getType() << attribute.getAnnotation() << is_position << input.getSourceRange();
    } else if (is_position && std::exchange(dimensions_, type.rows).value_or(type.rows) != type.rows) {
      report(errors_, input.getLocation(),
             "expecting input declarations with either all scalar types or all vector types with the same number of "
             "elements")
          << input.getSourceRange();
    }
  }

  bool reflect_resource(const ValueDecl& input, ir::Argument& argument) {
    QualType type = input.getType();
    if (const QualType pointee = type->getPointeeType(); !pointee.isNull()) {
      argument.kind = pointee.getAddressSpace() == LangAS::opencl_local ? Kind::Threadgroup : Kind::Buffer;
      argument.type = reflect_type(context_, pointee);
      // A pointer to handles is an argument buffer, and must not pass for a handle.
      if (ir::handle_of(argument.type)) {
        argument.type = {.kind = ir::Type::Kind::Struct,
                         .name = argument.type.name,
                         .size = argument.type.size,
                         .alignment = argument.type.alignment,
                         .members = {{.type = argument.type}}};
      }
      argument.is_constant = pointee.getAddressSpace() == LangAS::opencl_constant;
      argument.is_reference = type->isReferenceType();
      argument.access = pointee.isConstQualified() ? ir::Access::Read : ir::Access::ReadWrite;
      return pointee.hasAddressSpace();
    }
    if (argument.type.kind == ir::Type::Kind::Array) {
      type = array_element(context_, type);
      argument.count = argument.type.length;
      argument.type = reflect_type(context_, type);
    }
    if (ir::handle_of(argument.type)) {
      argument.kind = Kind::Buffer;
      argument.is_constant = true;
      return true;
    }
    if (const std::optional<TextureType> texture = reflect_texture(type)) {
      argument.kind = Kind::Texture;
      argument.texture_kind = texture->kind;
      argument.access = texture->access;
      return true;
    }
    argument.kind = Kind::Sampler;
    return argument.type.kind == ir::Type::Kind::Sampler;
  }

  /// What is neither a built-in value nor a resource may still be a struct of them.
  void add_other(const ValueDecl& input, const ir::Argument& argument) {
    const CXXRecordDecl* record = input.getType()->getAsCXXRecordDecl();
    const bool is_struct = record && argument.type.kind == ir::Type::Kind::Struct && argument.count == 1 &&
                           !record->isUnion() && argument.variable_symbol.empty();
    if (find_attribute(input, "stage_in")) {
      unsupported_ = "the stage-in argument '" + argument.name + "'";
    } else if (is_struct ? is_library(record->getLocation()) && !is_library(input.getLocation()) : stage_ != nullptr) {
      unsupported_ = "the argument '" + argument.name + "' of type " + argument.type.name;
    } else if (is_struct) {
      for_each_field(*record, argument.member_offset.value_or(0), [&](const FieldDecl& field, uint64_t offset) {
        add(field, {.guard_symbol = argument.guard_symbol, .parameter = argument.parameter, .member_offset = offset});
      });
    } else {
      report(
          errors_, input.getLocation(),
          "invalid type %0 for input declaration in a kernel function; pass data by a 'device' or 'constant' pointer "
          "or reference")
          << input.getType() << input.getSourceRange();
    }
  }

  void read_index(const ValueDecl& input, ir::Argument& argument) {
    const StringRef name = index_attribute(argument.kind);
    for (const StringRef other : kIndexAttributes) {
      if (const AnnotateAttr* wrong = other == name ? nullptr : find_attribute(input, other)) {
        report(errors_, wrong->getLocation(), "type %0 is not valid for attribute '%1'") << input.getType() << other;
      }
    }
    const AnnotateAttr* attribute = find_attribute(input, name);
    if (!attribute) {
      unnumbered_.push_back(arguments_.size());
    } else if (const std::optional<uint32_t> index = number_in(context_, *attribute)) {
      argument.index = *index;
      reserve(attribute->getLocation(), argument);
    } else if (const VarDecl* variable = variable_in(*attribute)) {
      argument.index_symbol = symbol_of_(*variable);
    } else {
      report(errors_, attribute->getLocation(), "'%0' attribute requires an integer constant") << name;
    }
  }

  /// Gives `argument` the first index that is free once all the written ones are taken.
  void number(const ValueDecl& input, ir::Argument& argument) {
    const auto is_free = [&] {
      const auto next = taken_.lower_bound({argument.kind, argument.index});
      return next == taken_.end() || next->first >= std::pair(argument.kind, argument.index + argument.count);
    };
    while (!is_free()) ++argument.index;
    reserve(input.getLocation(), argument);
  }

  void reserve(SourceLocation location, const ir::Argument& argument) {
    const uint32_t count = ir::kIndexCounts[static_cast<size_t>(argument.kind)];
    // The rasteriser keeps its own bindings beyond a program's.
    if (uint64_t{argument.index} + argument.count > count && !is_library(location)) {
      report(errors_, location, "'%0' attribute parameter is out of bounds: must be between 0 and %1")
          << index_attribute(argument.kind) << count - 1;
      return;
    }
    const bool is_guarded = !argument.guard_symbol.empty();
    for (uint32_t index = argument.index; index < argument.index + argument.count; ++index) {
      const auto [earlier, is_new] = taken_.try_emplace({argument.kind, index}, is_guarded);
      if (!is_new && !is_guarded && !earlier->second) {
        report(errors_, location, "cannot reserve '%0' resource location at index %1: it is already in use")
            << index_attribute(argument.kind) << index;
      }
    }
  }

  void spell(const ValueDecl& input, ir::Argument& argument) const {
    std::string& text = argument.declaration;
    const QualType type = input.getType();
    if (const QualType pointee = type->getPointeeType(); !pointee.isNull()) {
      text = in_msl_words(Qualifiers::getAddrSpaceAsString(pointee.getAddressSpace()));
      text += (pointee.isConstQualified() && !argument.is_constant ? " const " : " ") + argument.type.name;
      text += argument.is_reference ? "&" : "*";
    } else {
      text = reflect_type(context_, type).name;
    }
    text += " " + argument.name;
    if (const AnnotateAttr* builtin = builtin_of(input)) {
      text += " [[" + builtin->getAnnotation().str() + "]]";
    } else if (argument.index_symbol.empty()) {
      text += std::string(" [[") + index_attribute(argument.kind) + "(" + std::to_string(argument.index) + ")]]";
    }
  }

  const ASTContext& context_;
  DiagnosticsEngine& errors_;
  SymbolOf symbol_of_;
  ir::Function* stage_;
  std::map<std::pair<Kind, uint32_t>, bool> taken_;  ///< Each index, and whether a function constant guards it.
  std::vector<const ValueDecl*> inputs_;
  std::vector<ir::Argument> arguments_;
  std::vector<size_t> unnumbered_;
  std::string unsupported_;
  std::optional<uint32_t> dimensions_;
};

void read_group_size(const FunctionDecl& declaration, ir::Function& function) {
  const ASTContext& context = declaration.getASTContext();
  if (const AnnotateAttr* limit = find_attribute(declaration, "max_total_threads_per_threadgroup")) {
    // A function constant may give it, and then nothing but the device limits the kernel.
    function.max_threads = number_in(context, *limit).value_or(0);
    if (function.max_threads == 0 && (number_in(context, *limit) || !variable_in(*limit))) {
      report(context.getDiagnostics(), limit->getLocation(),
             "'max_total_threads_per_threadgroup' requires a positive integer constant");
    }
  }
  if (const AnnotateAttr* required = find_attribute(declaration, "required_threads_per_threadgroup")) {
    uint32_t threads = 1;
    for (auto [axis, size] : llvm::enumerate(function.required_threads)) {
      size = number_in(context, *required, axis).value_or(0);
      threads = llvm::SaturatingMultiply(threads, size);
    }
    function.max_threads = threads;
    if (threads == 0) {
      report(context.getDiagnostics(), required->getLocation(),
             "'required_threads_per_threadgroup' requires three positive integer constants");
    }
  }
}

}  // namespace

std::optional<ir::Function> reflect_function(const FunctionDecl& declaration, SymbolOf symbol_of) {
  const std::optional<ir::Function::Kind> kind = entry_kind(declaration);
  if (!kind) return std::nullopt;
  const ASTContext& context = declaration.getASTContext();
  DiagnosticsEngine& errors = context.getDiagnostics();
  const bool has_namespaces = current_parse().language_version >= 220;
  ir::Function function{.kind = *kind,
                        .name = has_namespaces ? declaration.getQualifiedNameAsString() : declaration.getNameAsString(),
                        .symbol = symbol_of(declaration)};

  if (const AnnotateAttr* host_name = find_attribute(declaration, "host_name")) {
    const Expr* argument = argument_of(*host_name);
    if (const auto* literal = argument ? dyn_cast<StringLiteral>(argument->IgnoreParenImpCasts()) : nullptr) {
      function.name = literal->getString();
    } else {
      report(errors, host_name->getLocation(), "'host_name' attribute requires a string literal");
    }
  } else if (const TemplateArgumentList* arguments = declaration.getTemplateSpecializationArgs()) {
    llvm::raw_string_ostream name(function.name);
    printTemplateArgumentList(name, arguments->asArray(), context.getPrintingPolicy());
  }
  read_group_size(declaration, function);
  if (*kind == ir::Function::Kind::Intersection) {
    Signature buffers(context, symbol_of);
    reflect_intersection(declaration, function, [&](const ParmVarDecl& parameter) {
      buffers.add(parameter, {.parameter = parameter.getFunctionScopeIndex()});
    });
    function.arguments = buffers.finish();
  }
  const bool is_stage = *kind == ir::Function::Kind::Vertex || *kind == ir::Function::Kind::Fragment;
  if (*kind != ir::Function::Kind::Kernel && !is_stage) return function;

  if (is_stage) {
    reflect_stage_outputs(declaration, symbol_of, function);
    function.has_early_tests = find_attribute(declaration, "early_fragment_tests");
  } else if (!declaration.getReturnType()->isVoidType()) {
    report(errors, declaration.getLocation(), "invalid return type %0 for kernel function")
        << declaration.getReturnType();
  }
  Signature signature(context, symbol_of, is_stage ? &function : nullptr);
  for (const ParmVarDecl* parameter : declaration.parameters()) {
    signature.add(*parameter, {.parameter = parameter->getFunctionScopeIndex()});
  }
  function.arguments = signature.finish();
  if (!signature.unsupported().empty()) function.unsupported = signature.unsupported();
  if (find_attribute(declaration, "patch")) function.unsupported = "tessellation";
  return function;
}

std::optional<ir::Argument> reflect_input(const VarDecl& declaration, SymbolOf symbol_of) {
  if (!input_attribute(declaration)) return std::nullopt;
  Signature signature(declaration.getASTContext(), symbol_of);
  signature.add(declaration, {.variable_symbol = symbol_of(declaration)});
  std::vector<ir::Argument> arguments = signature.finish();
  return arguments.empty() ? std::nullopt : std::optional(std::move(arguments.front()));
}

std::optional<ir::FunctionConstant> reflect_constant(const VarDecl& declaration, SymbolOf symbol_of) {
  const AnnotateAttr* attribute = find_attribute(declaration, "function_constant");
  if (!attribute || input_attribute(declaration)) return std::nullopt;
  const ASTContext& context = declaration.getASTContext();
  const std::optional<uint32_t> index = number_in(context, *attribute);
  ir::Type type = reflect_type(context, declaration.getType());
  if (!index || *index > UINT16_MAX) {
    report(context.getDiagnostics(), attribute->getLocation(), "'function_constant' requires an index from 0 to 65535");
  } else if (declaration.hasInit()) {
    report(context.getDiagnostics(), declaration.getLocation(), "a function constant cannot have an initializer");
  } else if (type.kind != ir::Type::Kind::Numeric || type.columns > 1) {
    report(context.getDiagnostics(), declaration.getLocation(), "a function constant must be a scalar or a vector");
  } else {
    return ir::FunctionConstant{declaration.getNameAsString(), *index, std::move(type), symbol_of(declaration)};
  }
  return std::nullopt;
}

}  // namespace anymetal::frontend
