#include "ir/intersection.h"

#include <llvm/IR/IRBuilder.h>

#include <array>

#include "ir/error.h"
#include "ir/intrinsics.h"
#include "ray_layout.h"

namespace anymetal::ir {
namespace {

using layout::IntersectionCall;
using llvm::Value;

/// A member of IntersectionCall, with the types that a function may declare for it.
struct Field {
  llvm::StringLiteral attribute;
  size_t offset;
  llvm::StringLiteral type;
  llvm::StringLiteral other_type = "";
};

#define FIELD(name, ...) \
  Field { #name, offsetof(IntersectionCall, name), __VA_ARGS__ }

constexpr std::array kInputs{
    FIELD(origin, "float3"),
    FIELD(direction, "float3"),
    FIELD(world_space_origin, "float3"),
    FIELD(world_space_direction, "float3"),
    FIELD(object_to_world_transform, "float4x3"),
    FIELD(world_to_object_transform, "float4x3"),
    FIELD(barycentric_coord, "float2"),
    FIELD(primitive_data, "pointer"),
    FIELD(min_distance, "float"),
    FIELD(max_distance, "float"),
    FIELD(distance, "float"),
    FIELD(primitive_id, "uint", "ushort"),
    FIELD(geometry_id, "uint", "ushort"),
    FIELD(instance_id, "uint", "ushort"),
    FIELD(user_instance_id, "uint", "ushort"),
    FIELD(geometry_intersection_function_table_offset, "uint", "ushort"),
    FIELD(instance_intersection_function_table_offset, "uint", "ushort"),
    FIELD(front_facing, "bool"),
    FIELD(opaque, "bool"),
};

constexpr std::array kOutputs{FIELD(accept_intersection, "bool"), FIELD(continue_search, "bool"),
                              FIELD(distance, "float")};

#undef FIELD

class Wrapper {
 public:
  Wrapper(llvm::Module& module, const Function& function)
      : function_(function), callee_(*module.getFunction(function.symbol)), builder_(module.getContext()) {
    auto* type = llvm::FunctionType::get(
        builder_.getVoidTy(), {builder_.getPtrTy(), builder_.getPtrTy(), builder_.getPtrTy(kDeviceSpace)}, false);
    wrapper_ = llvm::Function::Create(type, llvm::GlobalValue::InternalLinkage, function.symbol + ".wrapped", module);
    wrapper_->setDoesNotThrow();
    wrapper_->setConvergent();
    builder_.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", wrapper_));
  }

  llvm::Function& build() {
    const std::string& primitive = function_.primitive;
    if (primitive != "triangle" && primitive != "bounding_box") decline("primitives of the kind '" + primitive + "'");
    const bool is_for_boxes = primitive == "bounding_box";

    llvm::SmallVector<Value*> values(callee_.arg_size());
    llvm::Type* result_type = callee_.hasStructRetAttr() ? callee_.getParamStructRetType(0) : nullptr;
    if (result_type) values.front() = variable(callee_.getDataLayout().getTypeAllocSize(result_type));
    const auto pass = [&](const auto& each) {
      const unsigned position = each.parameter + (result_type != nullptr);
      values[position] = input(each, callee_.getArg(position)->getType());
    };
    llvm::for_each(function_.inputs, pass);
    llvm::for_each(function_.arguments, pass);
    require(builder_.CreateICmpEQ(load_word(offsetof(IntersectionCall, kind)),
                                  builder_.getInt32(is_for_boxes ? layout::kBoxSlot : layout::kTriangleSlot)),
            is_for_boxes ? "a triangle, but it is for bounding boxes" : "a bounding box, but it is for triangles",
            "check the intersectionFunctionTableOffset of the geometry and of its instance");
    if (has_room_) {
      require(has_room_, "a ray whose payload is smaller than the one that it takes",
              "pass intersect() a payload of the function's type");
    }

    llvm::CallInst* call = builder_.CreateCall(&callee_, values);
    call->setAttributes(callee_.getAttributes().removeFnAttributes(builder_.getContext()));
    for (const Port& port : function_.outputs) {
      if (port.role == "distance" && !is_for_boxes) decline("a distance as the result for a triangle");
      output(port, result_type ? values.front() : call);
    }
    builder_.CreateRetVoid();
    return *wrapper_;
  }

 private:
  [[noreturn]] void decline(const std::string& what) const {
    throw Error("the intersection function '" + function_.name + "' has " + what + ", which anymetal does not support");
  }

  Value* at(Value* start, size_t offset) { return builder_.CreateInBoundsPtrAdd(start, builder_.getInt64(offset)); }
  Value* field(size_t offset) { return at(wrapper_->getArg(0), offset); }
  Value* load_word(size_t offset) { return builder_.CreateLoad(builder_.getInt32Ty(), field(offset)); }

  Value* variable(uint64_t bytes, uint64_t alignment = 16) {
    llvm::AllocaInst* object = builder_.CreateAlloca(llvm::ArrayType::get(builder_.getInt8Ty(), bytes));
    object->setAlignment(llvm::Align(alignment));
    return object;
  }

  const Field& find(llvm::ArrayRef<Field> fields, const Port& port) const {
    const llvm::StringRef type = port.type.kind == Type::Kind::Pointer ? "pointer" : port.type.name.c_str();
    for (const Field& field : fields) {
      if (field.attribute == port.role && (type == field.type || type == field.other_type)) return field;
    }
    decline("'" + port.type.name + " " + port.name + " [[" + port.role + "]]'");
  }

  Value* input(const Port& port, llvm::Type* type) {
    if (port.role == "payload" && type == builder_.getPtrTy()) return payload(port.type);
    const size_t offset = find(kInputs, port).offset;
    // A matrix is passed in memory.
    if (port.type.columns > 1) return field(offset);
    return type->isIntegerTy() ? builder_.CreateTrunc(load_word(offset), type)
                               : builder_.CreateLoad(type, field(offset));
  }

  Value* input(const Argument& argument, llvm::Type* type) {
    if (argument.kind != Argument::Kind::Buffer || !argument.index_symbol.empty() || argument.count != 1)
      decline("'" + argument.declaration + "'");
    Value* word =
        at(wrapper_->getArg(2), offsetof(layout::IntersectionTable, buffers) + sizeof(uint64_t) * argument.index);
    Value* address = builder_.CreateLoad(builder_.getPtrTy(kDeviceSpace), word);
    if (type != builder_.getPtrTy()) return builder_.CreateCast(llvm::Instruction::AddrSpaceCast, address, type);
    Value* handle = variable(sizeof(uint64_t));
    builder_.CreateStore(address, handle);
    return handle;
  }

  /// Real programs share a function between rays with a payload and rays without, which give it one of zeros here.
  Value* payload(const Type& type) {
    Value* spare = variable(type.size, type.alignment);
    builder_.CreateMemSet(spare, builder_.getInt8(0), type.size, llvm::Align(type.alignment));
    Value* given = load_word(offsetof(IntersectionCall, payload_bytes));
    Value* fits = builder_.CreateICmpUGE(given, builder_.getInt32(type.size));
    has_room_ = builder_.CreateOr(fits, builder_.CreateIsNull(given));
    return builder_.CreateSelect(fits, wrapper_->getArg(1), spare);
  }

  void output(const Port& port, Value* result) {
    const size_t offset = find(kOutputs, port).offset;
    const bool is_bool = port.type.scalar == Scalar::Bool;
    if (port.member_offset) {
      result =
          builder_.CreateLoad(is_bool ? builder_.getInt8Ty() : builder_.getFloatTy(), at(result, *port.member_offset));
    }
    builder_.CreateStore(is_bool ? builder_.CreateZExt(result, builder_.getInt32Ty()) : result, field(offset));
  }

  /// Goes on only if `condition` holds, and otherwise fails the dispatch.
  void require(Value* condition, const std::string& reason, const std::string& help) {
    llvm::BasicBlock* fails = llvm::BasicBlock::Create(builder_.getContext(), "", wrapper_);
    llvm::BasicBlock* holds = llvm::BasicBlock::Create(builder_.getContext(), "", wrapper_);
    builder_.CreateCondBr(condition, holds, fails);
    builder_.SetInsertPoint(fails);
    llvm::Type* text = builder_.getPtrTy(kDeviceSpace);
    builder_.CreateCall(wrapper_->getParent()->getOrInsertFunction("__am_refuse", builder_.getVoidTy(), text, text),
                        {builder_.CreateGlobalString("calls '" + function_.name + "' for " + reason, "", kDeviceSpace),
                         builder_.CreateGlobalString(help, "", kDeviceSpace)});
    builder_.CreateRetVoid();
    builder_.SetInsertPoint(holds);
  }

  const Function& function_;
  llvm::Function& callee_;
  llvm::IRBuilder<> builder_;
  llvm::Function* wrapper_;
  Value* has_room_ = nullptr;  ///< For the payload, if it takes one.
};

}  // namespace

llvm::Function& wrap_intersection_function(llvm::Module& module, const Function& function) {
  return Wrapper(module, function).build();
}

}  // namespace anymetal::ir
