//! Runs of plain ops, which are most of any function, in a loop that keeps its state in registers.
//!
//! An op is plain if an earlier one of its kind has been written, it has no literals but an index, no name, decorations or
//! new location, and all that it names has an id. The general path writes the same words for it.

use super::function::FunctionEmitter;
use super::words::{Id, first_word};
use spirl_ir::spv::{Decoration, Opcode};
use spirl_ir::{Decorations, Flags, Literals, Op, OpKind, Value};

/// What is known of the kinds with small opcodes.
pub(super) struct PlainKinds([Plainness; 512]);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Plainness {
    No,
    Always,
    /// A strict one also needs `NoContraction`.
    Contracts,
}

impl Default for PlainKinds {
    fn default() -> Self {
        Self([Plainness::No; 512])
    }
}

impl FunctionEmitter<'_, '_> {
    /// Notes that the general path has met the needs of this kind.
    pub fn allow_in_runs(&mut self, kind: OpKind) {
        let contracts = kind.contracts() && self.out.is_shader;
        if let Some(plainness) = self.out.plain_kinds.0.get_mut(kind.index())
            && kind != OpKind::Variable
            && !(contracts && self.out.has_float_defaults)
        {
            *plainness = if contracts { Plainness::Contracts } else { Plainness::Always };
        }
    }

    /// Writes the plain ops from `start` on, and returns the first that is not. A terminator never is.
    #[inline(never)]
    pub fn plain_run(&mut self, start: Op) -> Op {
        let (func, first_local, out) = (self.func, self.first_local, &mut *self.out);
        let Some(location) = self.debug.settled_location().filter(|_| !func.has_records()) else {
            return start;
        };
        let (mut words, mut bound) = (std::mem::take(&mut *out.code.words), out.bound);
        let ids = &mut out.value_ids[..];
        let mut op = start;
        loop {
            let data = &func[op];
            let plainness = out.plain_kinds.0.get(data.kind.index()).copied().unwrap_or(Plainness::No);
            if plainness == Plainness::No
                || data.literals() != Literals::NONE && data.kind != OpKind::CompositeExtract
                || data.location().as_emitted() != location
                || data.flags().contains(Flags::NON_UNIFORM)
            {
                break;
            }
            let Some(next) = data.next() else { break };
            let id = |value: Value| -> Option<Id> {
                let slot = value.index() + if value.is_global() { 0 } else { first_local };
                ids.get(slot).copied().filter(|&id| id != 0)
            };
            let head = |length| first_word(Opcode(data.kind.index() as u16), length);
            if let Some(result) = data.result() {
                let value = &func[result];
                let ty = out.declared.type_id(value.ty);
                if ty == 0 || value.name.is_some() || value.decorations != Decorations::NONE {
                    break;
                }
                match data.operands[..] {
                    [a, b] => {
                        let (Some(a), Some(b)) = (id(a), id(b)) else { break };
                        words.extend([head(5), ty, bound, a, b]);
                    }
                    [a] => match (id(a), out.cx.literals(data.literals())) {
                        (Some(a), []) => words.extend([head(4), ty, bound, a]),
                        (Some(a), &[index]) => words.extend([head(5), ty, bound, a, index]),
                        _ => break,
                    },
                    [a, b, c, d] => {
                        let (Some(a), Some(b), Some(c), Some(d)) = (id(a), id(b), id(c), id(d)) else {
                            break;
                        };
                        words.extend([head(7), ty, bound, a, b, c, d]);
                    }
                    [a, b, c] => {
                        let (Some(a), Some(b), Some(c)) = (id(a), id(b), id(c)) else { break };
                        words.extend([head(6), ty, bound, a, b, c]);
                    }
                    _ => break,
                }
                if plainness == Plainness::Contracts && !data.flags().contains(Flags::CONTRACT) {
                    out.annotations.push(Opcode::Decorate, &[bound, Decoration::NoContraction.0]);
                }
                ids[first_local + result.index()] = bound;
                bound += 1;
            } else {
                let (OpKind::Store, &[pointer, value]) = (data.kind, &data.operands[..]) else { break };
                let (Some(pointer), Some(value)) = (id(pointer), id(value)) else { break };
                words.extend([head(3), pointer, value]);
            }
            op = next;
        }
        (*out.code.words, out.bound) = (words, bound);
        if op != start {
            self.position.sole_predecessor = None;
        }
        op
    }
}
