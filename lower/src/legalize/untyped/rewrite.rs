//! Turns the pointers of one function into addresses, and its accesses into those of cells.

use super::access::{Access, Manner};
use super::addresses::{self, tag};
use super::cells::{Buffers, Cells, Lack};
use super::flow::{Displacement, Flow, Origin};
use super::layout::Layouts;
use super::plan::Plan;
use super::values::{Place, Types};
use super::webs::{SIZED_COPY, has_pointer, lowered_values};
use crate::support::{Expansion, Synth, error_at_use, expand_in};
use rustc_hash::FxHashSet;
use spirl_ir::spv::{MemorySemantics, Opcode, StorageClass};
use spirl_ir::{Context, Decorations, Error, ErrorKind, Func, Module, Op, OpData, OpKind, Role, Type, Value};

const CHECKED_CAST: OpKind = OpKind::core(Opcode::GenericCastToPtrExplicit);
const FENCE_OF: OpKind = OpKind::core(Opcode::GenericPtrMemSemantics);

pub struct Lowering<'a> {
    pub plan: Plan<'a>,
    /// Those of each root.
    pub cells: Vec<Cells<'a>>,
    pub buffers: &'a Buffers,
}

pub fn lower_function(
    module: &mut Module,
    id: Func,
    layouts: &Layouts,
    buffers: &Buffers,
) -> Result<(), Error> {
    // What is asked about types and origins is asked of the function as it was.
    let old = &module[id].clone();
    let lowered = lowered_values(&module.cx, old, layouts.is_kernel);
    let Some(first) = old[old.entry()].first().filter(|_| !lowered.is_empty()) else { return Ok(()) };
    let plan = Plan::new(&module.cx, Flow::new(&module.cx, old, layouts, &lowered)?, Types::new(layouts));
    let this = Lowering { cells: make_cells(module, id, first, &plan, buffers)?, plan, buffers };

    let mut wanted = FxHashSet::default();
    let (func, cx) = module.edit(id);
    for op in old.ops().filter(|&op| old[op].kind != OpKind::ArrayLength || !old[op].operands[0].is_global())
    {
        let data = &old[op];
        for (at, &operand) in
            data.operands.iter().enumerate().filter(|it| it.1.is_global() && lowered.contains(it.1))
        {
            let new = this.plan.flow.position(operand).map(|root| addresses::of_root(cx, root));
            func.operands_mut(op)[at] =
                new.or_else(|| this.plan.types.constant(cx, operand)).ok_or_else(|| {
                    old.error_at(
                        cx,
                        op,
                        ErrorKind::Unsupported,
                        "a constant that holds an address can't be lowered",
                    )
                })?;
        }
        let params = data.bodies().iter().flat_map(|&body| old[old[body].entry()].params());
        for &value in data.results().iter().chain(params).filter(|it| lowered.contains(it)) {
            (func[value].ty, func[value].decorations) =
                (this.plan.types.lowered(cx, old[value].ty), Decorations::NONE);
        }
        if !data.kind.is_control()
            && data.operands.iter().chain(data.results()).any(|it| lowered.contains(it))
            || this.compared(cx, data).is_some()
        {
            wanted.insert(op);
        }
    }
    expand_in(module, id, &|_, _, op| !op.kind.is_control(), &mut |s, data| {
        let op = s.edit(|_, op| op);
        if wanted.contains(&op) { this.lower(s, &old[op], data) } else { Ok(None) }
    })
    .map(drop)
}

fn make_cells<'a>(
    module: &mut Module,
    id: Func,
    first: Op,
    plan: &Plan,
    buffers: &'a Buffers,
) -> Result<Vec<Cells<'a>>, Error> {
    let mut all = Vec::new();
    for (&root, needs) in plan.flow.roots.iter().zip(&plan.needs) {
        let (func, cx) = module.edit(id);
        let (ty, held) = (plan.flow.func.type_of(cx, root), plan.pointee(cx, root));
        let (is_copy, align) =
            (root.is_global() && plan.starts_filled(cx, root), plan.flow.origin(cx, root).align);
        let s = &Synth::before(func, cx, first);
        let cells = match Cells::new(s, plan.types.layouts, root, ty, needs, buffers) {
            Ok(cells) => cells,
            Err(Lack { why, help }) => {
                let old = plan.flow.func;
                let name = if root.is_global() { module.cx.global(root).name } else { old[root].name };
                let name = name.map_or("a variable".into(), |name| format!("`{}`", module.cx.name(name)));
                let message = format!("{name} {why}");
                let error = match old.def_op(root) {
                    Some(op) => old.error_at(&module.cx, op, ErrorKind::Unsupported, message),
                    None => error_at_use(module, root, ErrorKind::Unsupported, message),
                };
                return Err(error.with_help(help));
            }
        };
        if is_copy {
            let (to, offset) = (Access { s, cells: &cells, manner: &Manner::default() }, s.int(Type::U32, 0));
            plan.types.store(&to, Place { offset, align }, held, s.load(root))?;
        }
        all.push(cells);
    }
    Ok(all)
}

impl Lowering<'_> {
    /// The two pointers into one root whose numbers an op compares, as C's operators on pointers do.
    fn compared(&self, cx: &Context, op: &OpData) -> Option<[Value; 2]> {
        let (func, &[a, b]) = (self.plan.flow.func, op.operands.first_chunk()?);
        let orders = matches!(
            op.kind,
            OpKind::ULessThan | OpKind::ULessThanEqual | OpKind::UGreaterThan | OpKind::UGreaterThanEqual
        );
        (orders || matches!(op.kind, OpKind::IEqual | OpKind::INotEqual)).then_some(())?;
        let pointer = |number| {
            let conversion =
                Some(&func[func.def_op(number)?]).filter(|it| it.kind == OpKind::ConvertPtrToU)?;
            Some((conversion.operands[0], self.plan.flow.origin(cx, conversion.operands[0]).sole_root()?))
        };
        let ((a, root), (b, other)) = (pointer(a)?, pointer(b)?);
        (root == other && cx.width(func.type_of(cx, op.operands[0])) == Some(64)).then_some([a, b])
    }

    /// `old` is the op as it was, and `new` has its operands as they are now.
    fn lower(&self, s: &Synth, old: &OpData, new: &OpData) -> Expansion {
        let (func, layouts) = (self.plan.flow.func, self.plan.types.layouts);
        let is_pointer =
            |value: Option<Value>| value.is_some_and(|it| s.cx(|cx| has_pointer(cx, func.type_of(cx, it))));
        if (old.kind.is(Role::STEP) || old.kind == OpKind::PtrDiff)
            && s.cx(|cx| self.plan.is_step_in_doubt(cx, old.operands[0]))
        {
            let error = s.error(
                ErrorKind::Unsupported,
                "the pointer states no stride, and its array has an unusual one",
            );
            return Err(error.with_help("step it by bytes, or index the array"));
        }
        if let Some(pointers) = s.cx(|cx| self.compared(cx, old)) {
            let now = |pointer| match self.plan.flow.position(pointer) {
                Some(root) => s.cx(|cx| addresses::of_root(cx, root)),
                None => s.look(|func, _| func.resolve(pointer)),
            };
            let [a, b] = pointers.map(|pointer| addresses::rank(s, now(pointer)));
            return Ok(Some(s.compare(old.kind, a, b)));
        }
        let (ty, x) = (s.result_type(), new.operands.first().copied());
        let origin = || s.cx(|cx| self.plan.flow.origin(cx, old.operands[0]));
        Ok(Some(match (old.kind, x) {
            (OpKind::Variable, _) => return self.variable(s, old, x),
            (OpKind::Select | OpKind::CopyObject | OpKind::CopyLogical, _) => return Ok(None),
            (OpKind::CompositeConstruct | OpKind::CompositeExtract | OpKind::CompositeInsert, _) => {
                return Ok(None);
            }
            (OpKind::Load | OpKind::Store, _) if is_pointer(old.pointer()) => {
                return self.load_or_store(s, old, new);
            }
            (OpKind::ArrayLength, _) => return self.array_length(s, old, new),
            (OpKind::CopyMemory | SIZED_COPY, _) => return self.copy(s, old, new),
            (kind, _) if kind.is(Role::ATOMIC) => return self.atomic(s, old, new),
            (kind, Some(base)) if kind.is(Role::ANY_CHAIN) => {
                let Some(moved) = s.cx(|cx| Displacement::of(cx, func, layouts, old)) else {
                    return s.refuse("the path goes through a type that has no plain layout in bytes");
                };
                addresses::moved(s, (base, &origin()), &moved, &new.operands)
            }
            (OpKind::PtrEqual, Some(a)) => {
                s.op(OpKind::All, ty, &[s.compare(OpKind::IEqual, a, new.operands[1])])
            }
            (OpKind::PtrNotEqual, Some(a)) => {
                s.op(OpKind::Any, ty, &[s.compare(OpKind::INotEqual, a, new.operands[1])])
            }
            (OpKind::PtrDiff, Some(a)) => {
                let Some(step @ 1..) = s.cx(|cx| layouts.step(cx, func.type_of(cx, old.operands[0]))) else {
                    return s.refuse("what the pointers point to has no size");
                };
                addresses::distance(s, (a, &origin()), new.operands[1], step, ty)
            }
            (CHECKED_CAST, Some(x)) => self.checked_cast(s, old, x),
            (FENCE_OF, Some(x)) => self.by_storage(s, (x, &origin()), s.int(ty, 0), |storage| {
                let is_local = storage == StorageClass::Workgroup;
                s.int(
                    ty,
                    if is_local {
                        MemorySemantics::WorkgroupMemory
                    } else {
                        MemorySemantics::CrossWorkgroupMemory
                    }
                    .0
                    .into(),
                )
            }),
            (
                OpKind::Bitcast
                | OpKind::PtrCastToGeneric
                | OpKind::GenericCastToPtr
                | OpKind::ConvertPtrToU
                | OpKind::ConvertUToPtr,
                Some(x),
            ) => match (is_pointer(old.operands.first().copied()), is_pointer(old.result())) {
                (true, true) => x,
                (true, false) => {
                    return addresses::to_number(s, (x, &origin()), ty, layouts.is_kernel).map(Some);
                }
                _ => return addresses::from_number(s, (x, &origin())).map(Some),
            },
            _ => return s.refuse("it can't take a pointer into memory that is used without types"),
        }))
    }

    fn variable(&self, s: &Synth, old: &OpData, initializer: Option<Value>) -> Expansion {
        let root = old.result().expect("a variable has a result");
        let position = self.plan.flow.position(root).expect("it is a root");
        if let Some(value) = initializer {
            let to = Access { s, cells: &self.cells[position], manner: &Manner::default() };
            let (held, align) =
                s.cx(|cx| (self.plan.pointee(cx, root), self.plan.flow.origin(cx, root).align));
            self.plan.types.store(&to, Place { offset: s.int(Type::U32, 0), align }, held, value)?;
        }
        Ok(Some(s.cx(|cx| addresses::of_root(cx, position))))
    }

    /// The address if its root is in the storage class that is asked for, and null otherwise.
    fn checked_cast(&self, s: &Synth, old: &OpData, x: Value) -> Value {
        let wanted = match StorageClass(s.literals(old).first().copied().unwrap_or(0)) {
            StorageClass::CrossWorkgroup => StorageClass::StorageBuffer,
            other => other,
        };
        let (origin, null) = (s.cx(|cx| self.plan.flow.origin(cx, old.operands[0])), s.int(s.ty(x), 0));
        self.by_storage(s, (x, &origin), null, |storage| if storage == wanted { x } else { null })
    }

    /// The `answer` for the storage class that an address points into.
    fn by_storage(
        &self,
        s: &Synth,
        (x, origin): (Value, &Origin),
        for_null: Value,
        answer: impl Fn(StorageClass) -> Value,
    ) -> Value {
        let otherwise = if origin.is_foreign { answer(StorageClass::StorageBuffer) } else { for_null };
        origin.roots.iter().fold(otherwise, |other, &root| {
            s.select(
                s.compare_to(OpKind::IEqual, s.part(x, 1), tag(root)),
                answer(self.cells[root].storage),
                other,
            )
        })
    }
}
