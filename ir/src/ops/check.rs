//! Types an op by its row. The builder infers with the same code that the verifier checks with.

use super::Role;
use super::memo::{OperandKeys, TypeKey, Typing};
use super::mismatch::mismatch;
use super::signature::{Bindings, Matcher, Param};
use super::{OpKind, Overload, image_options};
use crate::Literals;
use crate::grammar::{Category, OperandKind, OperandWalk};
use crate::spv::Capability;
use crate::spv::MemoryAccess;
use crate::{Context, Error, ErrorKind, Function, GlobalKind, OpData, Type, Value};

/// An op that may not exist yet.
pub(super) struct Call<'a> {
    pub cx: &'a Context,
    pub func: &'a Function,
    pub kind: OpKind,
    pub operands: &'a [Value],
    pub literals: &'a [u32],
    /// Its result type, if that is known: void for an op that has no result.
    pub result: Option<Type>,
}

/// Checks the operands, literals and result of an op against its row. An op without a row passes.
///
/// An op that passes has the operands, literals and result that its row and the grammar name, and
/// literal indices within their composites. Its operands must be values of `func` or of the module.
/// The error has no place.
#[inline(always)]
pub fn check(cx: &Context, func: &Function, op: &OpData) -> Result<(), Error> {
    let result = op.result().map(|value| func[value].ty);
    if result == Some(Type::VOID) {
        return Err(void_result(cx, op.kind));
    }
    check_interned(cx, func, op.kind, &op.operands, op.literals, result.unwrap_or(Type::VOID))
}

#[cold]
fn void_result(cx: &Context, kind: OpKind) -> Error {
    Error::new(ErrorKind::Invalid, format!("the result of `{}` can't be void", cx.op_name(kind)))
}

#[inline(always)]
fn check_interned(
    cx: &Context,
    func: &Function,
    kind: OpKind,
    operands: &[Value],
    literals: Literals,
    result: Type,
) -> Result<(), Error> {
    // A chain's type depends on its constants, so looking for it would be in vain.
    let keys = if kind.is(Role::CHAIN) { None } else { OperandKeys::of(cx, func, operands) };
    let signature = keys.map(|keys| Typing::new(kind, literals, keys, cx.type_data(result).key));
    if signature.is_some_and(|signature| signature.recall(cx).is_some()) {
        return Ok(());
    }
    check_anew(cx, func, kind, operands, cx.literals(literals), result)?;
    signature.into_iter().for_each(|signature| signature.remember(cx, Type::VOID));
    Ok(())
}

/// As [`check`], for an op that is not made yet. `result` is its result type, if it has a result.
#[doc(hidden)]
pub fn check_call(
    cx: &Context,
    func: &Function,
    kind: OpKind,
    operands: &[Value],
    literals: &[u32],
    result: Option<Type>,
) -> Result<(), Error> {
    let result = result.unwrap_or(Type::VOID);
    match literals {
        [] => check_interned(cx, func, kind, operands, Literals::NONE, result),
        _ => check_anew(cx, func, kind, operands, literals, result),
    }
}

fn check_anew(
    cx: &Context,
    func: &Function,
    kind: OpKind,
    operands: &[Value],
    literals: &[u32],
    result: Type,
) -> Result<(), Error> {
    let call = Call { cx, func, kind, operands, literals, result: Some(result) };
    match kind.row().and_then(|row| row.rule) {
        Some(rule) => rule(&call)?.check(&call, result),
        None if kind.has_row() => call.resolve(cx.overloads(kind), |_, _| ()),
        None => Ok(()),
    }
}

/// The result type of an op with these operands and literals, or `None` if it has no result.
///
/// It fails if they fit no overload, and if they don't pin the type, as a conversion's don't.
/// The error has no place.
pub fn infer(
    cx: &mut Context,
    func: &Function,
    kind: OpKind,
    operands: &[Value],
    literals: &[u32],
) -> Result<Option<Type>, Error> {
    let keys = OperandKeys::of(cx, func, operands).filter(|_| literals.is_empty());
    let signature = keys.map(|keys| Typing::new(kind, Literals::NONE, keys, TypeKey::default()));
    if let Some(ty) = signature.and_then(|signature| signature.recall(cx)) {
        return Ok((ty != Type::VOID).then_some(ty));
    }
    let call = Call { cx, func, kind, operands, literals, result: None };
    let ty = match kind.row().and_then(|row| row.rule) {
        Some(rule) => rule(&call)?.build(cx),
        None if kind.is_custom() => {
            let overloads = cx.custom_op(kind).map(|op| op.overloads.clone()).unwrap_or_default();
            result_type(cx, func, kind, operands, literals, &overloads)?
        }
        None if kind.has_row() => result_type(cx, func, kind, operands, literals, kind.overloads())?,
        None => {
            kind.instruction().filter(|it| !it.has_result_type && kind.opcode().is_some()).map(|_| Type::VOID)
        }
    };
    let unpinned = || format!("the operands of `{}` don't decide its result type", cx.op_name(kind));
    let ty = ty.ok_or_else(|| Error::new(ErrorKind::Misuse, unpinned()).with_help("state the type"))?;
    signature.into_iter().for_each(|signature| signature.remember(cx, ty));
    Ok((ty != Type::VOID).then_some(ty))
}

#[inline]
fn result_type(
    cx: &mut Context,
    func: &Function,
    kind: OpKind,
    operands: &[Value],
    literals: &[u32],
    overloads: &[Overload],
) -> Result<Option<Type>, Error> {
    let call = Call { cx, func, kind, operands, literals, result: None };
    let (overload, bindings) = call.resolve(overloads, |overload, bindings| (overload, *bindings))?;
    Ok(match &overload.result {
        None => Some(Type::VOID),
        Some(_) if overload.stated => None,
        Some(Param { like: Some(operand), .. }) => Some(call.ty(*operand)),
        Some(result) => result.pattern.build(cx, &bindings),
    })
}

/// The capabilities that the overload of a well-typed op names.
#[doc(hidden)]
pub fn overload_capabilities(cx: &Context, func: &Function, op: &OpData) -> Result<Vec<Capability>, Error> {
    let result = Some(op.result().map_or(Type::VOID, |value| func[value].ty));
    let call =
        Call { cx, func, kind: op.kind, operands: &op.operands, literals: cx.literals(op.literals), result };
    call.resolve(cx.overloads(op.kind), |overload, _| overload.capabilities.clone())
}

impl Call<'_> {
    #[inline]
    pub fn ty(&self, operand: usize) -> Type {
        self.func.type_of(self.cx, self.operands[operand])
    }

    /// An operand, after any replacements.
    #[inline]
    pub fn value(&self, operand: usize) -> Value {
        self.func.resolve(self.operands[operand])
    }

    /// Whether an operand is a constant or a specialisation constant.
    pub fn is_constant(&self, operand: usize) -> bool {
        let kind = self.cx.global_kind(self.value(operand));
        kind.is_some_and(|kind| !matches!(kind, GlobalKind::Undef | GlobalKind::Variable { .. }))
    }

    /// Gives `found` the first overload that fits.
    #[inline]
    pub fn resolve<'o, T>(
        &self,
        overloads: &'o [Overload],
        found: impl FnOnce(&'o Overload, &Bindings) -> T,
    ) -> Result<T, Error> {
        for overload in overloads {
            let mut matcher = Matcher::new(self.cx, overload);
            if matcher.call(self).is_ok() {
                if overload.open && (self.operands.len() > overload.params.len() || !self.literals.is_empty())
                {
                    self.follows_grammar()?;
                }
                if let Some((OperandKind::ImageOperands, _)) = overload.options {
                    image_options::check(self, overload.params.len())?;
                }
                return Ok(found(overload, &matcher.bindings));
            }
        }
        Err(mismatch(self, overloads))
    }

    /// Checks that operands and literals interleave as the grammar says.
    fn follows_grammar(&self) -> Result<(), Error> {
        let Some(instruction) = self.kind.instruction() else { return Ok(()) };
        let mut walk = OperandWalk::new(instruction.operands);
        let (mut operands, mut literals) = (self.operands.len(), self.literals.iter());
        while let Some(next) = walk.peek() {
            let word = match next.kind.category() {
                Category::Id if operands == 0 => break,
                Category::Id => {
                    operands -= 1;
                    0
                }
                _ => match literals.next() {
                    Some(&word) => word,
                    None => break,
                },
            };
            if next.kind == OperandKind::MemoryAccess
                && MemoryAccess(word).contains(MemoryAccess::Aligned)
                && let Some(bytes) = literals.clone().next().filter(|bytes| !bytes.is_power_of_two())
            {
                return Err(self.error(format!("is aligned to {bytes}, which is not a power of two")));
            }
            if let Err(unknown) = walk.advance(word) {
                return Err(
                    self.error(format!("has {:#x} for {}, which is unknown", unknown.value, unknown.kind))
                );
            }
        }
        match walk.peek() {
            Some(next) if !walk.is_complete() => Err(self.error(format!("lacks {}", next.describe()))),
            _ if operands > 0 || literals.len() > 0 => Err(self.error("has more operands than it takes")),
            _ => Ok(()),
        }
    }

    /// An error that starts with the op's name.
    #[cold]
    pub fn error(&self, complaint: impl std::fmt::Display) -> Error {
        Error::new(ErrorKind::Invalid, format!("`{}` {complaint}", self.cx.op_name(self.kind)))
    }
}
