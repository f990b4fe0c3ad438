//! Rewrites `SPV_KHR_untyped_pointers` as typed pointers and casts, for a target that lacks it.
//!
//! ```text
//! OpUntypedAccessChainKHR %Block, @data, 0, %i    =>    access_chain (bitcast @data), 0, %i
//! ```
//!
//! A cast to the type that its pointer had before is no cast, so code that keeps to its types needs no more lowering.

use super::webs::SIZED_COPY;
use crate::Changed;
use crate::cleanup::{dce::dce, trim_capabilities::forget_where};
use crate::manager::{Analyses, each_function};
use crate::support::{Expansion, Synth, expand_in, filtered, retype};
use spirl_ir::spv::{Capability, Decoration, Opcode, StorageClass};
use spirl_ir::{
    Contents, Context, Decorations, Encoding, Error, GlobalKind, Member, Module, OpData, OpKind, Role, Type,
    TypeKind, Value,
};

const VARIABLE: OpKind = OpKind::core(Opcode::UntypedVariableKHR);
const ARRAY_LENGTH: OpKind = OpKind::core(Opcode::UntypedArrayLengthKHR);
const PREFETCH: OpKind = OpKind::core(Opcode::UntypedPrefetchKHR);

pub fn type_pointers(module: &mut Module) -> Result<Changed, Error> {
    let is_lacking = || module.target().is_some_and(|target| !target.allows(Capability::UntypedPointersKHR));
    if module.cx.may_hold(Contents::GENERIC) && is_lacking() { give_types(module) } else { Ok(false) }
}

/// Does so whatever the target has.
pub fn give_types(module: &mut Module) -> Result<Changed, Error> {
    let cx = &mut module.cx;
    if !cx.types().any(|ty| untyped_class(cx, ty).is_some()) {
        return Ok(forget(module));
    }
    // What such a pointer points to from now on. Nothing is ever loaded as one.
    let unknown = cx.declare_struct(None, Decorations::NONE);
    cx.define_struct(unknown, [Member { offset: Some(0), ..Member::new(Type::U32) }]);
    retype(module, |cx, ty| {
        let (storage, marks) = (untyped_class(cx, ty)?, cx.type_data(ty).decorations);
        let stride = cx.decoration_word(marks, Decoration::ArrayStride);
        let kind = TypeKind::Pointer { storage, pointee: unknown, stride };
        Some((kind, filtered(cx, marks, |it| it != Decoration::ArrayStride)))
    });
    let variables = type_variables(&mut module.cx);
    for id in module.funcs().to_vec() {
        let (func, cx) = module.edit(id);
        for op in func.ops().collect::<Vec<_>>() {
            for (at, operand) in func[op].operands.clone().into_iter().enumerate() {
                if let Some(&ty) = variables.get(&operand) {
                    let cast = Synth::before(func, cx, op).cast(operand, ty);
                    func.operands_mut(op)[at] = cast;
                }
            }
        }
        expand_in(module, id, &|_, _, op| !op.kind.is_control(), &mut |s, op| {
            Typing { s, unknown }.lower(op)
        })?;
    }
    let analyses = &mut Analyses::default();
    each_function(module, |module, id| analyses.run_on(module, id, dce));
    forget(module);
    Ok(true)
}

fn forget(module: &mut Module) -> Changed {
    forget_where(module, |_, capability| capability == Capability::UntypedPointersKHR)
}

fn untyped_class(cx: &Context, ty: Type) -> Option<StorageClass> {
    cx.storage_class(ty).filter(|_| cx.as_pointer(ty).is_none())
}

fn named_type(cx: &Context, value: Option<&Value>) -> Option<Type> {
    let &GlobalKind::Type(ty) = cx.global_kind(*value?)? else { return None };
    Some(ty)
}

/// Gives each untyped variable of the module the type of its data, and returns the type that each had.
fn type_variables(cx: &mut Context) -> rustc_hash::FxHashMap<Value, Type> {
    let declared: Vec<Value> = cx.declared().collect();
    let typed = |variable: Value| {
        let GlobalKind::Generic { opcode: Opcode::UntypedVariableKHR, operands, .. } =
            &cx.global(variable).kind
        else {
            return None;
        };
        let (old, initializer) = (cx.global(variable).ty, operands.get(1).copied());
        let ty = cx.pointer_type(cx.storage_class(old)?, named_type(cx, operands.first())?);
        let global = cx.declared_mut(variable);
        (global.ty, global.kind) = (ty, GlobalKind::Variable { initializer });
        Some((variable, old))
    };
    declared.into_iter().filter_map(typed).collect()
}

struct Typing<'a, 's> {
    s: &'a Synth<'s>,
    unknown: Type,
}

impl Typing<'_, '_> {
    fn is_untyped(&self, value: Value) -> bool {
        self.s.pointee(value) == self.unknown
    }

    /// The same place as a pointer to a `pointee`. It has the stride that `pointer` has, if it is to be stepped.
    fn seen_as(&self, pointer: Value, pointee: Type, is_stepped: bool) -> Value {
        let s = self.s;
        let TypeKind::Pointer { storage, stride, .. } = s.kind_of(s.ty(pointer)) else { return pointer };
        let cast =
            s.maker(pointer).filter(|maker| maker.kind == OpKind::Bitcast).map(|maker| maker.operands[0]);
        let source = cast.filter(|&it| s.storage(it) == Some(storage)).unwrap_or(pointer);
        let stride = stride.filter(|_| is_stepped);
        match s.pointee(source) == pointee && stride.is_none() {
            true => source,
            false => {
                s.cast(source, s.cx(|cx| cx.intern_type(TypeKind::Pointer { storage, pointee, stride })))
            }
        }
    }

    fn lower(&self, op: &OpData) -> Expansion {
        let (s, ty, mut operands) = (self.s, self.s.result_type(), op.operands.to_vec());
        match (op.kind, s.cx(|cx| named_type(cx, operands.first()))) {
            (VARIABLE, Some(held)) => Ok(Some(s.cast(s.local(held, operands.get(1).copied()), ty))),
            (ARRAY_LENGTH, Some(block)) => Ok(Some(s.op_with(
                OpKind::ArrayLength,
                ty,
                &[self.seen_as(operands[1], block, false)],
                &s.literals(op),
            ))),
            (PREFETCH, _) => Ok(s.erase()),
            (kind, Some(whole)) if kind.is(Role::UNTYPED_CHAIN) => {
                Ok(Some(s.cast(self.chain(op, whole), ty)))
            }
            _ if !operands.iter().any(|&it| self.is_untyped(it)) => Ok(None),
            (OpKind::CopyMemory, _) => {
                let held = s.pointee(operands[usize::from(self.is_untyped(operands[0]))]);
                operands[..2].iter_mut().for_each(|it| *it = self.seen_as(*it, held, false));
                Ok(s.rewrite(op.kind, &operands, &s.literals(op)))
            }
            (kind, _) if matches!(kind, OpKind::Load | OpKind::Store) || kind.is(Role::ATOMIC) => {
                let held = op.named("value").map_or(ty, |value| s.ty(value));
                operands[0] = self.seen_as(operands[0], held, false);
                Ok(s.rewrite(kind, &operands, &s.literals(op)))
            }
            (OpKind::PtrDiff, _)
                if matches!(s.kind_of(s.ty(operands[0])), TypeKind::Pointer { stride: None, .. }) =>
            {
                s.refuse("the type of these untyped pointers states no stride")
            }
            (kind, _) if ignores_pointee(kind) => Ok(None),
            _ => s.refuse("the target lacks untyped pointers, and this use of one can't be given a type"),
        }
    }

    fn chain(&self, op: &OpData, whole: Type) -> Value {
        let (s, chain) = (self.s, op.as_chain().expect("it is a chain"));
        let mut pointer = self.seen_as(chain.base, whole, chain.element.is_some());
        if let Some(element) = chain.element {
            pointer = s.piece(OpKind::PtrAccessChain, s.ty(pointer), &[pointer, element], &[]);
        }
        let Some(storage) = s.storage(pointer).filter(|_| !chain.indices.is_empty()) else { return pointer };
        let part = s.pointee_at(pointer, chain.indices);
        s.piece(
            OpKind::AccessChain,
            s.cx(|cx| cx.pointer_type(storage, part)),
            &[&[pointer], chain.indices].concat(),
            &[],
        )
    }
}

/// Whether an op means the same whatever its pointers point to, or says that by itself.
fn ignores_pointee(kind: OpKind) -> bool {
    use spirl_ir::spv::OpenCl as Cl;
    kind.is(Role::FORWARD.or(Role::POINTER_TEST))
        || matches!(
            kind,
            OpKind::Bitcast
                | OpKind::ConvertPtrToU
                | OpKind::PtrDiff
                | OpKind::PtrCastToGeneric
                | OpKind::GenericCastToPtr
        )
        || matches!(
            kind,
            OpKind::Select
                | OpKind::FunctionCall
                | OpKind::Variable
                | OpKind::CompositeConstruct
                | OpKind::CompositeInsert
        )
        || [SIZED_COPY, OpKind::core(Opcode::LifetimeStart), OpKind::core(Opcode::LifetimeStop)]
            .contains(&kind)
        || matches!(kind.encoding(), Encoding::OpenCl(it) if (Cl::vloadn.0..=Cl::vstorea_halfn_r.0).contains(&it.0) || it == Cl::printf)
}
