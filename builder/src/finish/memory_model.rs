//! Gives a module under the Vulkan memory model the meaning that it has under GLSL's.
//!
//! There a plain access is private, so no barrier orders it, and a barrier moves no data unless it says
//! so. Such a module validates, and usually runs, while it races. This makes accesses to shared memory
//! non-private, lets barriers and atomics make writes available and visible, and turns the `Coherent`
//! and `Volatile` decorations of variables, members and parameters, which that model forbids, into operands.

use crate::rewrite::Cursor;
use spirl_ir::analysis::{Region, Volatility};
use spirl_ir::grammar::OperandKind;
use spirl_ir::spv::{Decoration, Dim, ImageOperands, MemoryAccess, MemorySemantics, Scope, StorageClass};
use spirl_ir::{Contents, Context, Function, Module, Op, OpData, OpKind, Role, TypeKind, Value};

/// The decorations that the Vulkan memory model has operands for.
const FORBIDDEN: [Decoration; 2] = [Decoration::Coherent, Decoration::Volatile];

/// Moves a module from GLSL's memory model to Vulkan's, with the operands that keep its meaning.
pub fn adopt_vulkan_memory_model(module: &mut Module) {
    module.set_memory_model(spirl_ir::spv::MemoryModel::Vulkan);
    adapt(module);
}

pub(super) fn adapt(module: &mut Module) {
    let marked = FORBIDDEN.map(|kind| Volatility::of_mark(module, kind));
    for func in module.funcs().to_vec() {
        let (func, cx) = module.edit(func);
        let ops: Vec<Op> = func.ops().collect();
        let mut adapter = Adapter { func, cx, marked: &marked };
        ops.into_iter().for_each(|op| adapter.op(op));
    }
    drop_forbidden_marks(module);
}

fn drop_forbidden_marks(module: &mut Module) {
    if !FORBIDDEN.into_iter().any(|kind| module.cx.may_have_decoration(kind)) {
        return;
    }
    let allowed =
        |cx: &mut Context, list| cx.filter_decorations(list, |mark| !FORBIDDEN.contains(&mark.kind));
    let cx = &mut module.cx;
    for value in cx.declared().collect::<Vec<_>>() {
        cx.declared_mut(value).decorations = allowed(cx, cx.global(value).decorations);
    }
    for ty in cx.types() {
        if let (true, TypeKind::Struct { members }) = (cx.holds(ty, Contents::VOLATILE), cx.type_kind(ty)) {
            let mut members = members.clone();
            members.iter_mut().for_each(|member| member.decorations = allowed(cx, member.decorations));
            cx.define_struct(ty, members);
        }
    }
    for func in module.funcs().to_vec() {
        let (func, cx) = module.edit(func);
        func.values_mut().for_each(|value| value.decorations = allowed(cx, value.decorations));
    }
}

struct Adapter<'a> {
    func: &'a mut Function,
    cx: &'a mut Context,
    /// What is `Coherent`, and what is `Volatile`.
    marked: &'a [Volatility; 2],
}

impl Adapter<'_> {
    fn op(&mut self, op: Op) {
        let kind = self.func[op].kind;
        match (kind.is(Role::LOAD), kind.is(Role::STORE), kind) {
            (true, true, _) => self.copy(op),
            (true, ..) | (_, true, _) => self.access(op),
            (.., OpKind::ImageRead | OpKind::ImageSparseRead | OpKind::ImageWrite) => self.texel(op),
            _ => self.strengthen_semantics(op),
        }
    }

    /// Whether what a pointer or handle leads to is coherent, and whether it is volatile.
    fn qualities(&self, pointer: Value) -> (bool, bool) {
        let [is_coherent, is_volatile] =
            self.marked.each_ref().map(|it| it.of_part(self.func, self.cx, pointer));
        (is_coherent || is_volatile, is_volatile)
    }

    fn memory_operands(&self, pointer: Value, writes: bool) -> MemoryAccess {
        let is_shared = match self.cx.storage_class(self.func.type_of(self.cx, pointer)) {
            Some(
                StorageClass::Workgroup | StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer,
            ) => true,
            // Up to SPIR-V 1.3, a storage buffer may be in this class.
            Some(StorageClass::Uniform) => {
                self.func.region(self.cx, self.func.root(self.cx, pointer)) == Region::Buffers
            }
            _ => false,
        };
        let (is_coherent, is_volatile) = self.qualities(pointer);
        let scoped =
            if writes { MemoryAccess::MakePointerAvailable } else { MemoryAccess::MakePointerVisible };
        let bits = [
            (is_volatile, MemoryAccess::Volatile),
            (is_shared, MemoryAccess::NonPrivatePointer),
            (is_shared && is_coherent, scoped),
        ];
        bits.into_iter().filter(|bit| bit.0).fold(MemoryAccess::None, |all, bit| all | bit.1)
    }

    fn access(&mut self, op: Op) {
        let [pointer] = self.func[op].unpack();
        let bits = self.memory_operands(pointer, self.func[op].kind.is(Role::STORE));
        self.add_bits(op, bits.0, (MemoryAccess::MakePointerAvailable | MemoryAccess::MakePointerVisible).0);
    }

    /// The two sides of a copy may differ in how they are shared, so it becomes a load and a store. One with a
    /// size can't, and gets a mask for each.
    fn copy(&mut self, op: Op) {
        let Self { func, cx, .. } = self;
        let [target, source] = func[op].unpack();
        if !func[op].access_scopes(cx).is_empty() {
            return;
        }
        // The target's mask comes first, and holds for the source too unless that has its own.
        let masks =
            Some(cx.literals(func[op].literals()).to_vec()).filter(|it| !it.is_empty()).unwrap_or(vec![0]);
        let (written, read) =
            masks.split_at(1 + usize::from(MemoryAccess(masks[0]).contains(MemoryAccess::Aligned)));
        let (mut written, mut read) =
            (written.to_vec(), if read.is_empty() { written } else { read }.to_vec());
        if let Some((_, ty)) =
            cx.as_pointer(func.type_of(cx, source)).filter(|_| func[op].kind == OpKind::CopyMemory)
        {
            let [written, read] = [&written, &read].map(|it| if *it == [0] { &[][..] } else { it });
            let value = Cursor::before(func, cx, op).op(OpKind::Load, ty, &[source], read);
            func.overwrite(
                op,
                OpData::new(OpKind::Store, &[target, value]).with_literals(cx.intern_literals(written)),
            );
            return func.def_op(value).into_iter().chain([op]).for_each(|op| self.access(op));
        }
        for (pointer, words, writes) in [(target, &mut written, true), (source, &mut read, false)] {
            let bits = self.memory_operands(pointer, writes);
            words[0] |= bits.0;
            if bits.intersects(MemoryAccess::MakePointerAvailable | MemoryAccess::MakePointerVisible) {
                self.func.operands_mut(op).push(self.cx.u32(Scope::QueueFamily.0));
            }
        }
        let words = if written == read { written } else { [written, read].concat() };
        self.func.set_literals(op, self.cx.intern_literals(&words));
    }

    fn texel(&mut self, op: Op) {
        let [image] = self.func[op].unpack();
        let ty = self.cx.type_kind(self.func.type_of(self.cx, image));
        if matches!(ty, TypeKind::Image(image) if image.dim == Dim::SubpassData) {
            return;
        }
        let (is_coherent, is_volatile) = self.qualities(image);
        let scoped = if self.func[op].kind == OpKind::ImageWrite {
            ImageOperands::MakeTexelAvailable
        } else {
            ImageOperands::MakeTexelVisible
        };
        let optional = |is_wanted, bit: ImageOperands| if is_wanted { bit.0 } else { 0 };
        let bits = ImageOperands::NonPrivateTexel.0
            | optional(is_volatile, ImageOperands::VolatileTexel)
            | optional(is_coherent, scoped);
        self.add_bits(op, bits, scoped.0);
    }

    /// Sets bits in an op's mask, which is its first literal. One of `scoped` brings a scope.
    fn add_bits(&mut self, op: Op, bits: u32, scoped: u32) {
        let mut words = self.cx.literals(self.func[op].literals()).to_vec();
        if words.is_empty() {
            words.push(0);
        }
        if bits & scoped & !words[0] != 0 {
            let place = self.func[op].access_scopes(self.cx).end;
            self.func.operands_mut(op).insert_from_slice(place, &[self.cx.u32(Scope::QueueFamily.0)]);
        }
        words[0] |= bits;
        if bits != 0 {
            self.func.set_literals(op, self.cx.intern_literals(&words));
        }
    }

    fn strengthen_semantics(&mut self, op: Op) {
        let Some(instruction) = self.func[op].kind.instruction().filter(|instruction| instruction.only_ids)
        else {
            return;
        };
        let is_volatile = self.func[op].pointer().is_some_and(|pointer| self.qualities(pointer).1);
        for (value, operand) in self.func.operands_mut(op).iter_mut().zip(instruction.operands) {
            match (operand.kind, self.cx.as_u32(*value)) {
                // GLSL's device is one queue family; this model's is more, and needs a feature of its own.
                (OperandKind::IdScope, Some(scope))
                    if operand.name == "Memory" && scope == Scope::Device.0 =>
                {
                    *value = self.cx.u32(Scope::QueueFamily.0);
                }
                (OperandKind::IdMemorySemantics, Some(word)) => {
                    let mut semantics = MemorySemantics(word)
                        | if is_volatile { MemorySemantics::Volatile } else { MemorySemantics::None };
                    if semantics.intersects(
                        MemorySemantics::Release
                            | MemorySemantics::AcquireRelease
                            | MemorySemantics::SequentiallyConsistent,
                    ) {
                        semantics |= MemorySemantics::MakeAvailable;
                    }
                    if semantics.intersects(
                        MemorySemantics::Acquire
                            | MemorySemantics::AcquireRelease
                            | MemorySemantics::SequentiallyConsistent,
                    ) {
                        semantics |= MemorySemantics::MakeVisible;
                    }
                    *value = self.cx.u32(semantics.0);
                }
                _ => {}
            }
        }
    }
}
