//! Keeps the indices of arrays, vectors and matrices within their lengths.
//!
//! ```text
//! clamp:  load (access_chain %a, %i)    =>    load (access_chain %a, (select (ult %i, n), %i, n - 1))
//! guard:  load (access_chain %a, %i)    =>    if (ult %i, n) { load (access_chain %a, %i) } else { 0 }
//! ```
//!
//! A runtime array may be empty, so its accesses are guarded against that even when they are clamped.
//! Where a pointer is used for anything but a plain access, and for a handle, its indices are clamped.
//! A texel outside its image is always skipped, since Vulkan itself drops such a write.
//! An access to a buffer whose extent can't be checked is an error.

use crate::Changed;
use crate::manager::Analyses;
use crate::support::branches::{again, all_of, branch};
use crate::support::{Expansion, Synth, expand_in, require_dynamic_indexing};
use rustc_hash::FxHashMap;
use spirl_ir::analysis::Uses;
use spirl_ir::marks::{self, Marks};
use spirl_ir::spv::{Capability, Opcode, StorageClass};
use spirl_ir::{Contents, Error, Flags, Module, Op, OpData, OpKind, Operands, Role, Type, TypeKind, Value};

pub fn clamp_indices(module: &mut Module, analyses: &mut Analyses) -> Result<Changed, Error> {
    let only_stored = analyses.facts(module).only_stored;
    check_bounds(module, only_stored, false)
}

pub fn guard_accesses(module: &mut Module, analyses: &mut Analyses) -> Result<Changed, Error> {
    let only_stored = analyses.facts(module).only_stored;
    check_bounds(module, only_stored, true)
}

/// A pointer as one chain from its root.
#[derive(Clone)]
struct Checked {
    root: Value,
    /// They are in bounds if `is_valid` holds.
    indices: Operands,
    is_valid: Option<Value>,
    flags: Flags,
}

struct Checker {
    skips: bool,
    is_kernel: bool,
    only_stored: Contents,
    checked: FxHashMap<Value, Checked>,
    /// Whether invocations may pick different buffers. The mark that says so may stand on a later pointer.
    buffers_may_differ: bool,
    /// The chains whose accesses make their own, under a guard.
    guarded: Vec<Op>,
    /// Whether a specialisation constant that picked a descriptor was clamped, and so is no longer a constant.
    picks_descriptor: bool,
}

fn check_bounds(module: &mut Module, only_stored: Contents, skips: bool) -> Result<Changed, Error> {
    let (mut changed, mut picks_descriptor) = (false, false);
    for id in module.funcs().to_vec() {
        let mut checker = Checker {
            skips,
            is_kernel: module.is_kernel(),
            only_stored,
            checked: FxHashMap::default(),
            buffers_may_differ: module
                .capabilities()
                .contains(&Capability::StorageBufferArrayNonUniformIndexing),
            guarded: Vec::new(),
            picks_descriptor: false,
        };
        changed |= expand_in(module, id, &|_, _, op| !op.kind.is_control(), &mut |s, op| checker.op(s, op))?;
        picks_descriptor |= checker.picks_descriptor;
        // A chain is undefined on an empty array even if nothing uses it.
        let func = &mut module[id];
        let uses = Uses::new(func);
        for op in checker.guarded.into_iter().rev() {
            if func[op].result().is_some_and(|it| uses.of(it).iter().all(|one| !func.has_op(one.op))) {
                func.erase(op);
            }
        }
    }
    if picks_descriptor {
        require_dynamic_indexing(module);
    }
    Ok(changed)
}

impl Checker {
    fn op(&mut self, s: &Synth, op: &OpData) -> Expansion {
        match (op.kind, op.result()) {
            (kind, Some(pointer)) if kind.is(Role::CHAIN) => {
                let facts = self.chain(s, op)?;
                self.guarded.extend(facts.is_valid.and_then(|_| s.look(|func, _| func.def_op(pointer))));
                self.checked.insert(pointer, facts);
            }
            (OpKind::CopyObject, Some(copy)) => {
                let [source] = op.unpack();
                self.checked.extend(s.storage(source).map(|_| (copy, self.facts(source, op))));
            }
            (OpKind::VectorExtractDynamic | OpKind::VectorInsertDynamic, _) => return Ok(self.lane(s, op)),
            (kind, _)
                if matches!(kind, OpKind::Load | OpKind::Store | OpKind::CopyMemory)
                    || kind.is(Role::ATOMIC) =>
            {
                return Ok(self.guard(s, op));
            }
            (OpKind::ImageFetch | OpKind::ImageRead | OpKind::ImageWrite, _) => {
                return Ok(super::texels::is_inside(s, op).and_then(|it| self.only_if(s, op, &[it])));
            }
            // A kernel's pointers are addresses, which have no length.
            _ if self.is_kernel => {}
            _ => refuse_unchecked(s, op)?,
        }
        Ok(None)
    }

    /// What is known of the pointer that `op` starts from.
    fn facts(&self, base: Value, op: &OpData) -> Checked {
        let fresh = Checked { root: base, indices: Operands::new(), is_valid: None, flags: op.flags() };
        self.checked
            .get(&base)
            .map_or(fresh, |facts| Checked { flags: facts.flags | op.flags(), ..facts.clone() })
    }

    /// Clamps the indices of a chain, and finds the condition for using it.
    fn chain(&mut self, s: &Synth, op: &OpData) -> Result<Checked, Error> {
        let (mut operands, [base]) = (op.operands.clone(), op.unpack());
        let mut facts = self.facts(base, op);
        let (mut conditions, mut within) = (Operands::from_slice(facts.is_valid.as_slice()), s.pointee(base));
        for slot in operands.iter_mut().skip(1) {
            let (index, length) = (*slot, length_of(s, within, &facts, self.buffers_may_differ)?);
            let limited = length.and_then(|length| limit(s, index, length));
            match length.filter(|_| matches!(s.kind_of(within), TypeKind::RuntimeArray { .. })) {
                Some(length) if !self.skips => conditions.push(s.compare_to(OpKind::INotEqual, length, 0)),
                _ => conditions.extend(limited.filter(|_| self.skips).map(|(_, is_inside)| is_inside)),
            }
            *slot = limited.map_or(index, |(clamped, _)| {
                s.edit(|cursor, _| {
                    marks::replace(
                        cursor.func,
                        cursor.cx,
                        cursor.at,
                        Marks::of(cursor.func, cursor.cx, index),
                        clamped,
                    )
                })
            });
            within = s.part_type(within, s.cx(|cx| cx.as_u32(index)).unwrap_or(0));
            // Under its guard an access needs no clamp, but a later length is asked for outside of it.
            let needs_clamp =
                !self.skips || s.cx(|cx| cx.is_constant(index) || cx.holds(within, Contents::OPEN_LENGTH));
            facts.indices.push(if needs_clamp { *slot } else { index });
        }
        if operands != op.operands {
            let picks = |op: &OpData| s.cx(|cx| op.descriptor_choice(cx).is_some());
            self.picks_descriptor |= !picks(op) && picks(&OpData::new(op.kind, &operands));
            s.set_operands(&operands);
        }
        facts.is_valid =
            (!conditions.is_empty()).then(|| s.reduce(OpKind::LogicalAnd, conditions.iter().copied()));
        Ok(facts)
    }

    fn lane(&self, s: &Synth, op: &OpData) -> Option<Value> {
        let ([vector], (&index, others)) = (op.unpack(), op.operands.split_last()?);
        let ty = s.ty(vector);
        let count = s.cx(|cx| cx.part_count(ty))?;
        let (clamped, is_inside) = limit(s, index, s.int(Type::U32, count.into()))?;
        let value = s.again(&[others, &[clamped]].concat())?;
        Some(match op.kind {
            _ if !self.skips => value,
            OpKind::VectorExtractDynamic => s.select(is_inside, value, s.cx(|cx| cx.null(cx.lanes(ty).0))),
            _ => s.select(is_inside, value, vector),
        })
    }

    /// Puts an access under the conditions of its pointers.
    fn guard(&self, s: &Synth, op: &OpData) -> Option<Value> {
        let ty = op.result().map(|result| s.ty(result));
        let holds = |contents| ty.is_some_and(|ty| s.cx(|cx| cx.holds(ty, contents)));
        // A handle has no zero.
        if holds(Contents::HANDLE | Contents::POINTER)
            || s.storage(op.pointer()?) == Some(StorageClass::UniformConstant) && holds(Contents::GENERIC)
        {
            return None;
        }
        let conditions: Operands =
            op.operands.iter().filter_map(|it| self.checked.get(it)?.is_valid).collect();
        conditions.first().and_then(|_| self.only_if(s, op, &conditions))
    }

    /// Runs an op only if all conditions hold. Otherwise its result is zero.
    fn only_if(&self, s: &Synth, op: &OpData, conditions: &[Value]) -> Option<Value> {
        let ty = op.result().map(|result| s.ty(result));
        let guarded = |operand: &Value| self.checked.get(operand).filter(|facts| facts.is_valid.is_some());
        let result = s.edit(|cursor, id| {
            let is_valid = all_of(cursor, conditions)?;
            branch(cursor, (is_valid, 2), (ty, self.only_stored), |cursor, arm| {
                (arm == 0).then_some(())?;
                let within = |&operand: &Value| match guarded(&operand) {
                    Some(facts) => {
                        cursor.insert_value(facts.chain(facts.indices.len()), cursor.type_of(operand))
                    }
                    None => operand,
                };
                let operands: Operands = op.operands.iter().map(within).collect();
                again(cursor, id, &operands)
            })
        });
        result.or_else(|| s.erase())
    }
}

impl Checked {
    /// The chain of its first `count` indices.
    fn chain(&self, count: usize) -> OpData {
        OpData::new(OpKind::AccessChain, &[&[self.root], &self.indices[..count]].concat())
            .with_flags(self.flags)
    }
}

/// Refuses the ops that reach into a bound buffer, or a variable, by other means than a path in its type.
fn refuse_unchecked(s: &Synth, op: &OpData) -> Result<(), Error> {
    let (why, pointers) = match (op.as_chain(), op.kind.opcode()) {
        (Some(chain), _) if chain.base_type.is_some() => ("an untyped pointer", [chain.base; 2]),
        (Some(chain), _) => ("the step of a variable pointer", [chain.base; 2]),
        (_, Some(Opcode::CopyMemorySized)) => ("the size of a copy", op.unpack()),
        // With a robustness operand, the driver checks it.
        (_, Some(Opcode::RawAccessChainNV)) if s.literals(op).iter().all(|&mask| mask == 0) => {
            ("a raw access chain without robustness", [op.unpack::<1>()[0]; 2])
        }
        _ => return Ok(()),
    };
    let is_bound = |&pointer: &Value| {
        s.storage(pointer).is_some_and(|it| {
            !matches!(it, StorageClass::PhysicalStorageBuffer | StorageClass::UniformConstant)
        })
    };
    match pointers.iter().any(is_bound) {
        true => s.refuse(&format!("hardening can't check {why} against the length of its array")),
        false => Ok(()),
    }
}

/// The length of the array, vector or matrix that a chain has come to, if it can be known.
fn length_of(s: &Synth, ty: Type, so_far: &Checked, may_differ: bool) -> Result<Option<Value>, Error> {
    Ok(match s.kind_of(ty) {
        TypeKind::Vector { count, .. } | TypeKind::Matrix { count, .. } => {
            Some(s.int(Type::U32, count.into()))
        }
        TypeKind::Array { length, .. } => Some(length),
        TypeKind::Generic { opcode: Opcode::TypeCooperativeMatrixKHR, .. } => {
            Some(s.op(OpKind::CooperativeMatrixLengthKHR, Type::U32, &[s.cx(|cx| cx.type_value(ty))]))
        }
        TypeKind::RuntimeArray { element, .. } => {
            let storage = s
                .storage(so_far.root)
                .filter(|it| matches!(*it, StorageClass::StorageBuffer | StorageClass::Uniform));
            let Some(storage) =
                storage.filter(|_| !s.cx(|cx| cx.is_block(element) || cx.is_buffer_block(element)))
            else {
                return Ok(None);
            };
            // SPIR-V lets no variable pointer be asked.
            let is_known =
                s.look(|func, cx| func.is_variable(cx, so_far.root) || func.params().contains(&so_far.root));
            let last = so_far.indices.split_last().filter(|_| is_known);
            let Some((member, outer)) = last.and_then(|(&last, outer)| Some((s.bits(last)?, outer))) else {
                return s.refuse(
                    "hardening can't ask for the length of a runtime array behind this variable pointer",
                );
            };
            let block = s.pointee_at(so_far.root, outer);
            let block = match outer.len() {
                0 => so_far.root,
                count => s.edit(|cursor, _| {
                    let pointer = cursor.cx.pointer_type(storage, block);
                    let block = cursor.insert_value(so_far.chain(count), pointer);
                    if may_differ && !outer.iter().all(|index| index.is_global()) {
                        marks::expand(cursor.func, cursor.cx, Marks::DIFFERING, block);
                    }
                    block
                }),
            };
            Some(s.op_with(OpKind::ArrayLength, Type::U32, &[block], &[member as u32]))
        }
        _ => None,
    })
}

/// The clamped index, and whether it was inside. `None` if it is known to be. A negative one is beyond the end.
fn limit(s: &Synth, index: Value, length: Value) -> Option<(Value, Value)> {
    let ty =
        if [index, length].iter().any(|&value| s.width(s.ty(value)) == 64) { Type::U64 } else { Type::U32 };
    let index = s.index(index, ty);
    let (length, last) = match s.bits(length) {
        Some(count) => (s.int(ty, count), s.int(ty, count.saturating_sub(1))),
        None => {
            let length = s.zero_extend(length, ty);
            (length, s.with_int(OpKind::ISub, length, 1))
        }
    };
    if let Some((index, count)) = s.bits(index).zip(s.bits(length)) {
        return (index >= count).then(|| (last, s.cx(|cx| cx.bool(false))));
    }
    let is_inside = s.compare(OpKind::ULessThan, index, length);
    Some((s.select(is_inside, index, last), is_inside))
}
