//! What a kernel's whole workgroup does together: reductions, scans, broadcasts and asynchronous copies.
//!
//! Vulkan has such ops only for a subgroup, so these go through workgroup memory, between barriers.

use super::built_ins::Constants;
use super::formula::Term;
use crate::legalize::untyped::cells::declare;
use crate::support::{Expansion, Synth, spec_op};
use spirl_ir::spv::{BuiltIn, GroupOperation, MemorySemantics, Opcode, Scope, StorageClass};
use spirl_ir::{Decorations, OpData, OpKind, Type, TypeKind, Value};

pub const WAIT: OpKind = OpKind::core(Opcode::GroupWaitEvents);
pub const ASYNC_COPY: OpKind = OpKind::core(Opcode::GroupAsyncCopy);

pub struct Workgroup<'c> {
    constants: &'c mut Constants,
    size: &'c [Value],
    /// For each type, an array with an element for each invocation.
    scratch: Vec<(Type, Value)>,
}

impl<'c> Workgroup<'c> {
    pub fn new(constants: &'c mut Constants, size: &'c [Value]) -> Self {
        Self { constants, size, scratch: Vec::new() }
    }

    /// The invocation's index, and how many there are.
    fn place<'a, 's>(&mut self, s: &'a Synth<'s>) -> [Term<'a, 's>; 2] {
        let index = self.constants.input(s, BuiltIn::LocalInvocationIndex, 1)[0];
        [index, s.reduce(OpKind::IMul, self.size.iter().map(|&it| s.zero_extend(it, Type::U32)))]
            .map(|it| Term::new(s, it))
    }

    fn scratch(&mut self, s: &Synth, element: Type) -> Value {
        if let Some(&(_, known)) = self.scratch.iter().find(|it| it.0 == element) {
            return known;
        }
        let variable = s.cx(|cx| {
            let product = |a, b| match cx.as_u32(a).zip(cx.as_u32(b)) {
                Some((a, b)) => cx.u32(a.saturating_mul(b)),
                None => {
                    let kind = spec_op(cx, Opcode::IMul, &[a, b]);
                    cx.declare(cx.global(a).ty, kind)
                }
            };
            let length = self.size.iter().copied().reduce(product).unwrap_or_else(|| cx.u32(1));
            let array = cx.intern_type(TypeKind::Array { element, length, stride: None });
            declare(cx, (StorageClass::Workgroup, array), None, None, Decorations::NONE)
        });
        self.scratch.push((element, variable));
        self.constants.stand_ins.push(variable);
        variable
    }

    /// Lets `work` read what each invocation gives, by its index, and write the invocation's own.
    fn sharing<'a, 's>(
        &mut self,
        x: Term<'a, 's>,
        work: impl FnOnce(&dyn Fn(Term<'a, 's>) -> Term<'a, 's>, &dyn Fn(Term<'a, 's>)) -> Term<'a, 's>,
    ) -> Term<'a, 's> {
        let (s, scratch, [own, _]) = (x.s, self.scratch(x.s, x.ty()), self.place(x.s));
        let write = |value: Term| {
            barrier(s, MemorySemantics::WorkgroupMemory);
            s.effect(OpKind::Store, &[s.chain(scratch, &[own.value]), value.value], &[]);
            barrier(s, MemorySemantics::WorkgroupMemory);
        };
        write(x);
        work(&|index| x.with(s.load(s.chain(scratch, &[index.value]))), &write)
    }

    /// `ids` has a local id for one, two or three axes.
    pub fn broadcast(&mut self, x: Term, ids: Term) -> Value {
        let word = |value| x.with(x.s.zero_extend(value, Type::U32));
        let axes = ids.lanes().into_iter().zip(self.size).rev();
        let index = axes
            .fold(x.with(x.s.int(Type::U32, 0)), |outer, (id, &size)| outer * word(size) + word(id.value));
        self.sharing(x, |read, _| read(index)).value
    }

    /// Hillis and Steele's scan. `kind` combines two values.
    pub fn combine<'a, 's>(&mut self, x: Term<'a, 's>, kind: OpKind, how: GroupOperation) -> Term<'a, 's> {
        let [own, count] = self.place(x.s);
        self.sharing(x, |read, write| {
            x.s.each_index(((count - 1).map(OpKind::FindUMsb) + 1).value, |round| {
                let distance = own.number(1) << own.with(round);
                let (earlier, so_far) = (read(own - distance.zip(OpKind::UMin, own)), read(own));
                write(earlier.zip(kind, so_far).unless(own.lt(distance), so_far));
            });
            match how {
                GroupOperation::InclusiveScan => read(own),
                GroupOperation::ExclusiveScan => {
                    read(own.zip(OpKind::UMax, 1) - 1).unless(own.eq(0), identity(x, kind))
                }
                _ => read(count - 1),
            }
        })
    }

    /// The invocations copy their shares at once, so that waiting is a barrier.
    pub fn copy(&mut self, s: &Synth, op: &OpData) -> Expansion {
        let &[_, target, source, count, stride, _] = &*op.operands else {
            return s.refuse("it takes six operands");
        };
        let [first, step] = self.place(s).map(|it| s.zero_extend(it.value, s.ty(count)));
        s.count([first, step, count], |index| {
            let element = |pointer| {
                let is_strided = s.storage(pointer) != Some(StorageClass::Workgroup);
                let index = if is_strided { s.same(OpKind::IMul, &[index, stride]) } else { index };
                s.same(OpKind::PtrAccessChain, &[pointer, index])
            };
            s.effect(OpKind::Store, &[element(target), s.load(element(source))], &[]);
        });
        let event = s.result_type();
        Ok(Some(s.cx(|cx| cx.undef(event))))
    }
}

pub fn barrier(s: &Synth, memory: MemorySemantics) {
    let operands = [Scope::Workgroup.0, Scope::Workgroup.0, MemorySemantics::AcquireRelease.0 | memory.0];
    s.effect(OpKind::ControlBarrier, &operands.map(|it| s.int(Type::U32, it.into())), &[]);
}

/// The bits that `kind` can combine with any number like `x` and leave it as it is.
fn identity(x: Term, kind: OpKind) -> u64 {
    match kind {
        OpKind::UMin => u64::MAX,
        OpKind::SMin => x.top_bit() - 1,
        OpKind::SMax => x.top_bit(),
        OpKind::NMin => x.magnitude().1,
        OpKind::NMax => x.magnitude().1 | x.top_bit(),
        _ => 0,
    }
}
