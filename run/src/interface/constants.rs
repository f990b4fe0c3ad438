//! Gives each specialisation constant, and all that is computed from them, a plain constant.
//!
//! Unlike `spirl_lower::Specialization` it keeps the module's handles and leaves nothing open: an op that is
//! undefined for its values becomes undef, and only a size that the run needs is an error.

use crate::{NumberType, misuse};
use rustc_hash::FxHashMap;
use spirl_ir::ops::{Evaluator, Outcome};
use spirl_ir::spv::{CooperativeMatrixUse, Decoration, ExecutionMode, Opcode, Scope};
use spirl_ir::{Context, Error, ErrorKind, Function, GlobalKind, Module, OpKind, Type, TypeKind, Value, ops};

/// The value that the host gives to a specialisation constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Specialization {
    pub id: u32,
    pub ty: NumberType,
    pub bits: u64,
}

/// A cooperative matrix type, with its constants known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CooperativeMatrix {
    pub element: Type,
    pub scope: Scope,
    pub rows: u32,
    pub columns: u32,
    pub usage: CooperativeMatrixUse,
}

/// A copy of a module's context in which specialisation is done.
pub struct Constants {
    pub cx: Context,
    plain: FxHashMap<Value, Value>,
}

impl Constants {
    pub fn new(module: &Module, given: &[Specialization]) -> Self {
        let mut constants = Self { cx: module.cx.clone(), plain: FxHashMap::default() };
        // A declared value may name a later one, so each waits for its operands.
        let mut entered = vec![false; module.cx.global_count()];
        let mut stack: Vec<_> = module.cx.declared().map(|value| (value, false)).collect();
        while let Some((value, is_ready)) = stack.pop() {
            if is_ready {
                let plain = constants.evaluate(&module.cx, value, given);
                constants.plain.extend(plain.map(|plain| (value, plain)));
            } else if !std::mem::replace(&mut entered[value.index()], true) {
                stack.push((value, true));
                stack.extend(module.cx.global(value).kind.operands().iter().map(|&operand| (operand, false)));
            }
        }
        constants
    }

    fn evaluate(&mut self, original: &Context, value: Value, given: &[Specialization]) -> Option<Value> {
        let global = original.global(value);
        let operands: Vec<_> = global.kind.operands().iter().map(|&operand| self.plain(operand)).collect();
        let (cx, ty) = (&mut self.cx, global.ty);
        match global.kind {
            GlobalKind::Spec(default) => {
                let id = cx.decoration_word(global.decorations, Decoration::SpecId);
                let chosen = given.iter().find(|given| Some(given.id) == id);
                Some(cx.scalar(ty, chosen.map_or(default, |chosen| chosen.bits)))
            }
            GlobalKind::Composite(_) | GlobalKind::Generic { opcode: Opcode::SpecConstantComposite, .. } => {
                Some(cx.composite(ty, &operands))
            }
            GlobalKind::Generic {
                opcode: Opcode::ConstantCompositeReplicateEXT | Opcode::SpecConstantCompositeReplicateEXT,
                ..
            } => {
                let count = cx.part_count(ty).filter(|&count| count <= u16::MAX.into()).unwrap_or(1);
                Some(cx.composite(ty, &operands.repeat(count as usize)))
            }
            GlobalKind::Generic { opcode: Opcode::SpecConstantOp, literals, .. } => {
                let (&opcode, literals) = original.literals(literals).split_first()?;
                let opcode = Opcode(opcode.try_into().ok()?);
                opcode.name()?;
                let kind = OpKind::core(opcode);
                ops::fold(cx, kind, &operands, literals, ty)
                    .or_else(|| settle(cx, kind, &operands, literals, ty))
            }
            _ => None,
        }
    }

    /// The plain constant that stands for `value`, if there is one; otherwise `value`.
    pub fn plain(&self, value: Value) -> Value {
        self.plain.get(&value).copied().unwrap_or(value)
    }

    /// The bits of a scalar that must be known before the run. `role` names it in the error.
    pub fn bits(&self, value: Value, role: &str) -> Result<u64, Error> {
        self.cx.as_bits(self.plain(value)).ok_or_else(|| {
            misuse(format!("{role} has no value with these specialisation constants"))
                .with_help("see whether one of them leads to a division by zero")
        })
    }

    /// The facts of a type, if it is a KHR cooperative matrix.
    pub fn cooperative_matrix(&self, ty: Type) -> Result<Option<CooperativeMatrix>, Error> {
        let TypeKind::Generic { opcode: Opcode::TypeCooperativeMatrixKHR, operands, .. } =
            self.cx.type_kind(ty)
        else {
            return Ok(None);
        };
        let &[element, scope, rows, columns, usage] = &**operands else { return Ok(None) };
        let GlobalKind::Type(element) = self.cx.global(element).kind else { return Ok(None) };
        let word =
            |value: Value| self.bits(value, "the shape of a cooperative matrix").map(|bits| bits as u32);
        Ok(Some(CooperativeMatrix {
            element,
            scope: Scope(word(scope)?),
            rows: word(rows)?,
            columns: word(columns)?,
            usage: CooperativeMatrixUse(word(usage)?),
        }))
    }

    /// The size of an entry point's workgroups. A constant that is the built-in overrides the mode.
    pub fn workgroup_size(&self, entry: &Function) -> Result<[u32; 3], Error> {
        let cx = &self.cx;
        let mode = |kind| entry.modes().iter().find(|mode| mode.kind == kind);
        let built_in = cx.size_constant().map(|value| cx.global(self.plain(value)).kind.operands());
        let size: Vec<u32> = match built_in.or(mode(ExecutionMode::LocalSizeId).map(|mode| &*mode.values)) {
            Some(values) => {
                let word = |&value: &Value| self.bits(value, "the workgroup size").map(|bits| bits as u32);
                values.iter().map(word).collect::<Result<_, _>>()?
            }
            None => mode(ExecutionMode::LocalSize).map_or(Vec::new(), |mode| mode.literals.to_vec()),
        };
        match *size {
            [x, y, z] if size.contains(&0) => {
                Err(misuse(format!("a workgroup of {x}x{y}x{z} has no invocations")))
            }
            [x, y, z] => Ok([x, y, z]),
            _ => Err(Error::new(ErrorKind::Invalid, "the entry point has no workgroup size")),
        }
    }
}

/// Decides what folding leaves to the device: a choice goes the interpreter's way, and the rest is undef.
fn settle(cx: &mut Context, kind: OpKind, operands: &[Value], literals: &[u32], ty: Type) -> Option<Value> {
    if let (OpKind::Select, &[condition, a, b]) = (kind, operands)
        && let Some(condition) = cx.as_bool(condition)
    {
        return Some(if condition { a } else { b });
    }
    let types: Vec<_> = operands.iter().map(|&operand| cx.global(operand).ty).collect();
    let evaluator = Evaluator::new(cx, kind, &types, literals, ty)?;
    let mut inputs = Vec::new();
    for (&operand, &ty) in operands.iter().zip(&types) {
        let parts = match cx.lanes(ty).1 {
            _ if !cx.is_constant(operand) && !cx.is_undef(operand) => return None,
            1 => vec![operand],
            count => (0..count).map(|index| cx.constant_part(operand, index)).collect::<Option<_>>()?,
        };
        inputs.push(parts.iter().map(|&part| cx.as_bits(part)).collect::<Option<Vec<_>>>());
    }
    let Some(inputs) = inputs.iter().map(Option::as_deref).collect::<Option<Vec<_>>>() else {
        return Some(cx.undef(ty));
    };
    let mut bits = vec![0; evaluator.result_scalars()];
    if evaluator.run(&inputs, &mut bits, &mut [Outcome::Exact]) == Outcome::Undefined {
        return Some(cx.undef(ty));
    }
    let (element, count) = cx.lanes(ty);
    let parts: Vec<_> = bits.iter().map(|&bits| cx.scalar(element, bits)).collect();
    Some(if count == 1 { parts[0] } else { cx.composite(ty, &parts) })
}
