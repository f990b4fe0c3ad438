//! Constants and specialisation constants.

use crate::args::Arg;
use crate::state::State;
use crate::{Args, Builder, Operand, Result, ensure, misuse};
use spirl_ir::spv::{Decoration, Opcode};
use spirl_ir::{Attribute, GlobalKind, OpKind, Type, TypeKind, Value};

/// Constants.
impl Builder<'_> {
    /// A literal as a constant of this type. In a vector it fills every lane.
    #[track_caller]
    pub fn constant(&self, ty: Type, literal: impl Operand) -> Value {
        let literal = literal.arg();
        self.value(|s| s.check_type(ty).and_then(|()| s.operand_of(literal, ty, "the constant")))
    }

    /// The integer or float of type `ty` that has just these bits, such as a NaN with a payload.
    #[track_caller]
    pub fn constant_bits(&self, ty: Type, bits: u64) -> Value {
        self.value(|s| {
            s.check_type(ty)?;
            s.check_room()?;
            let (TypeKind::Int { width, .. } | TypeKind::Float { width }) = *s.cx().type_kind(ty) else {
                return Err(misuse(format!("{} is not an integer or a float", s.show(ty))));
            };
            let fits = bits.checked_shr(width).is_none_or(|rest| rest == 0);
            ensure(fits, || format!("{bits:#x} has more bits than {}", s.show(ty)))?;
            Ok(s.cx_mut().scalar(ty, bits))
        })
    }

    /// The value of any type that is all zeroes.
    #[track_caller]
    pub fn zero(&self, ty: Type) -> Value {
        self.value(|s| s.check_storable(ty, "a zero").map(|()| s.cx_mut().null(ty)))
    }

    /// Any value of a type, chosen anew at each use.
    #[track_caller]
    pub fn undef(&self, ty: Type) -> Value {
        self.value(|s| s.check_storable(ty, "an undefined value").map(|()| s.cx_mut().undef(ty)))
    }

    /// A scalar that the host can set by `id` when it creates a pipeline.
    ///
    /// Integer and logical ops on it that are built outside any function are specialisation constants
    /// too, so they can be the length of an array or the size of a workgroup.
    #[track_caller]
    pub fn spec_constant(&self, name: &str, id: u32, ty: Type, default: impl Operand) -> Value {
        let default = default.args();
        self.value(|s| {
            s.check_type(ty)?;
            let Arg::Number(default) = default.0[0] else {
                return Err(misuse("the default of a specialisation constant must be a literal"));
            };
            let kind = GlobalKind::Spec(s.literal_bits(default, ty)?);
            ensure(s.bindings.spec_ids.insert(id), || {
                format!("two specialisation constants have the id {id}")
            })?;
            Ok(s.declare(name, ty, kind, &[Attribute::new(Decoration::SpecId, &[id])]))
        })
    }
}

impl State<'_> {
    /// Declares a module-level value.
    pub fn declare(
        &mut self,
        name: &str,
        ty: Type,
        kind: GlobalKind,
        marks: &[Attribute<Decoration>],
    ) -> Value {
        let cx = self.cx_mut();
        let name = (!name.is_empty()).then(|| cx.add_name(name));
        let (decorations, value) = (cx.intern_decorations(marks), cx.declare(ty, kind));
        let global = cx.declared_mut(value);
        (global.name, global.decorations) = (name, decorations);
        value
    }

    /// Whether a value is known when a pipeline is created.
    pub fn is_spec_or_constant(&self, value: Value) -> bool {
        self.cx().is_constant(value)
            || matches!(
                self.cx().global_kind(value),
                Some(
                    GlobalKind::Spec(_)
                        | GlobalKind::Generic {
                            opcode: Opcode::SpecConstantOp | Opcode::SpecConstantComposite,
                            ..
                        }
                )
            )
    }

    /// An op outside any function, as a specialisation constant.
    #[cold]
    pub fn spec_op(&mut self, kind: OpKind, ty: Type, operands: &[Value], literals: &[u32]) -> Result<Value> {
        let are_constant = operands.iter().all(|&operand| self.is_spec_or_constant(operand));
        ensure(are_constant, || format!("outside a function, `{}` takes only constants", kind.name()))?;
        if operands.iter().all(|&operand| self.cx().is_constant(operand))
            && let Some(folded) = spirl_ir::ops::fold(self.cx_mut(), kind, operands, literals, ty)
        {
            return Ok(folded);
        }
        let (opcode, words) = if kind == OpKind::CompositeConstruct {
            let is_whole = self.cx().part_count(ty) == Some(operands.len() as u32);
            ensure(is_whole, || "outside a function, a composite is made of one constant for each part")?;
            (Opcode::SpecConstantComposite, Vec::new())
        } else {
            (Opcode::SpecConstantOp, [&[kind.index() as u32], literals].concat())
        };
        let literals = self.cx_mut().intern_literals(&words);
        Ok(self.declare("", ty, GlobalKind::Generic { opcode, operands: operands.into(), literals }, &[]))
    }
}

/// Whether every shader module can have this op in a specialisation constant, once it is legalised.
pub fn is_spec_op(kind: OpKind) -> bool {
    let ranges = [
        Opcode::VectorShuffle..=Opcode::CompositeInsert,
        Opcode::UConvert..=Opcode::QuantizeToF16,
        Opcode::UDiv..=Opcode::SDiv,
        Opcode::UMod..=Opcode::SMod,
        Opcode::LogicalEqual..=Opcode::SLessThanEqual,
        Opcode::ShiftRightLogical..=Opcode::Not,
    ];
    kind.opcode().is_some_and(|opcode| {
        [Opcode::SNegate, Opcode::IAdd, Opcode::ISub, Opcode::IMul].contains(&opcode)
            || ranges.iter().any(|range| range.contains(&opcode))
    })
}
