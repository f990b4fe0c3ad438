//! Which roots each value can point into, and how well it is aligned.
//!
//! The order of ops and the place within a root are ignored. Integers are followed too, since a pointer may pass
//! through one.

use super::layout::{Layouts, align_at};
use super::webs::has_pointer;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirl_ir::spv::StorageClass;
use spirl_ir::{Context, Error, ErrorKind, Function, Op, OpData, OpKind, Role, Type, TypeKind, Value};

/// No access needs more.
const MAX_ALIGN: u32 = 16;
/// Each round follows pointers once more around the loops.
const MAX_ROUNDS: usize = 256;
/// The most roots that one value may point into.
const MAX_ROOTS: usize = 256;

#[derive(Clone, PartialEq)]
pub struct Origin {
    /// Positions among [`Flow::roots`], in order.
    pub roots: SmallVec<[usize; 2]>,
    /// Whether it may come from something other than the address of a root.
    pub is_foreign: bool,
    /// Whether it may be null, or is a number.
    pub may_be_null: bool,
    /// The width of the widest foreign number that lay in the memory that it was loaded from.
    lay_beside: u32,
    pub align: u32,
}

impl Origin {
    /// The one root that it is sure to point into.
    pub fn sole_root(&self) -> Option<usize> {
        if let ([root], false) = (&*self.roots, self.is_foreign || self.may_be_null) {
            Some(*root)
        } else {
            None
        }
    }
    fn nothing() -> Self {
        Self {
            roots: SmallVec::new(),
            is_foreign: false,
            may_be_null: false,
            lay_beside: 0,
            align: MAX_ALIGN,
        }
    }

    /// Returns whether that changed it.
    fn join(&mut self, other: &Self) -> bool {
        let summary = |it: &Self| (it.roots.len(), it.is_foreign, it.may_be_null, it.lay_beside, it.align);
        let before = summary(self);
        for &root in &other.roots {
            if let (Err(at), ..=MAX_ROOTS) = (self.roots.binary_search(&root), self.roots.len()) {
                self.roots.insert(at, root);
            }
        }
        (self.is_foreign, self.align) = (self.is_foreign || other.is_foreign, self.align.min(other.align));
        self.may_be_null |= other.may_be_null;
        self.lay_beside = self.lay_beside.max(other.lay_beside);
        before != summary(self)
    }
}

/// What an access chain adds to its base: a constant, and some of its operands, each times a stride.
#[derive(Default)]
pub struct Displacement {
    pub constant: u64,
    pub scaled: Vec<(usize, u32)>,
}

impl Displacement {
    pub fn of(cx: &Context, func: &Function, layouts: &Layouts, op: &OpData) -> Option<Self> {
        let (chain, mut this) = (op.as_chain().filter(|chain| chain.base_type.is_none())?, Self::default());
        let base = func.type_of(cx, chain.base);
        let (mut ty, first) = (cx.as_pointer(base)?.1, op.operands.len() - chain.indices.len());
        if let Some(element) = chain.element.filter(|&it| cx.as_bits(it) != Some(0)) {
            this.add(cx, (first - 1, element), layouts.step(cx, base)?);
        }
        for (&index, at) in chain.indices.iter().zip(first..) {
            if matches!(cx.type_kind(ty), TypeKind::Struct { .. }) {
                let (member, offset) = layouts.part(cx, ty, cx.as_u32(index)?)?;
                (ty, this.constant) = (member, this.constant.wrapping_add(offset.into()));
            } else {
                this.add(cx, (at, index), layouts.part_stride(cx, ty)?);
                ty = cx.part_type(ty, 0)?;
            }
        }
        Some(this)
    }

    fn add(&mut self, cx: &Context, (at, index): (usize, Value), stride: u32) {
        match cx.as_bits(index) {
            Some(bits) => {
                let spare = 64 - cx.width(cx.global(index).ty).unwrap_or(64);
                let signed = (bits << spare).cast_signed() >> spare;
                self.constant = self.constant.wrapping_add_signed(signed.wrapping_mul(stride.into()));
            }
            None => self.scaled.push((at, stride)),
        }
    }
}

pub struct Flow<'a> {
    pub func: &'a Function,
    /// The variables, in the order of their first use.
    pub roots: Vec<Value>,
    origins: FxHashMap<Value, Origin>,
    /// For each root, the origin of all that it holds.
    contents: Vec<Origin>,
    /// The origin of all that is stored through foreign pointers.
    elsewhere: Origin,
    /// In a kernel, a pointer's storage class can be trusted.
    is_kernel: bool,
    /// Whether all origins are known.
    is_settled: bool,
}

impl<'a> Flow<'a> {
    pub fn new(
        cx: &Context,
        func: &'a Function,
        layouts: &Layouts,
        lowered: &FxHashSet<Value>,
    ) -> Result<Self, Error> {
        let mut this = Self {
            func,
            roots: Vec::new(),
            origins: FxHashMap::default(),
            contents: Vec::new(),
            elsewhere: Origin { is_foreign: true, ..Origin::nothing() },
            is_kernel: layouts.is_kernel,
            is_settled: false,
        };
        for op in func.ops() {
            let globals =
                func[op].operands.iter().copied().filter(|&it| it.is_global() && cx.global(it).is_variable());
            let local = func[op].result().filter(|_| func[op].kind == OpKind::Variable);
            globals.chain(local).filter(|it| lowered.contains(it)).for_each(|root| this.add_root(cx, root));
        }
        for round in 0.. {
            let changed = func.ops().filter(|&op| this.visit(cx, layouts, op)).last();
            match changed {
                None => break,
                Some(op) if round == MAX_ROUNDS => {
                    return Err(func.error_at(
                        cx,
                        op,
                        ErrorKind::Limit,
                        "pointers are passed on too often to follow",
                    ));
                }
                Some(_) => {}
            }
        }
        let is_crowded = |value: &Value| this.origins.get(value).is_some_and(|it| it.roots.len() > MAX_ROOTS);
        if let Some(op) = func.ops().find(|&op| func[op].results().iter().any(is_crowded)) {
            let message = format!("this may point into more than {MAX_ROOTS} variables");
            return Err(func.error_at(cx, op, ErrorKind::Limit, message));
        }
        Ok(Self { is_settled: true, ..this })
    }

    fn add_root(&mut self, cx: &Context, root: Value) {
        if !self.origins.contains_key(&root) {
            let storage = cx.storage_class(self.func.type_of(cx, root));
            let is_own = matches!(
                storage,
                Some(
                    StorageClass::Function
                        | StorageClass::Private
                        | StorageClass::Workgroup
                        | StorageClass::UniformConstant
                )
            );
            self.origins.insert(
                root,
                Origin { roots: [self.roots.len()].into_iter().collect(), ..Origin::nothing() },
            );
            self.contents.push(Origin { is_foreign: !is_own, ..Origin::nothing() });
            self.roots.push(root);
        }
    }

    pub fn origin(&self, cx: &Context, value: Value) -> Origin {
        let mut origin = self.origins.get(&value).cloned().unwrap_or_else(|| {
            let is_zero = cx.as_bits(value) == Some(0) || cx.is_undef(value);
            let is_null = || cx.is_constant(value) && has_pointer(cx, cx.global(value).ty);
            let may_be_null = value.is_global() && !cx.is_undef(value);
            Origin {
                is_foreign: value.is_global() && !is_zero && !is_null(),
                may_be_null,
                ..Origin::nothing()
            }
        });
        let class = cx.storage_class(self.func.type_of(cx, value));
        let own =
            |class| matches!(class, Some(StorageClass::Function | StorageClass::Workgroup)).then_some(class);
        if self.is_kernel && (own(class).is_some() || class == Some(StorageClass::CrossWorkgroup)) {
            origin
                .roots
                .retain(|root| own(cx.storage_class(self.func.type_of(cx, self.roots[*root]))) == own(class));
        }
        // An address in an invocation's or a workgroup's memory can't have come from the host.
        origin.may_be_null |= origin.is_foreign;
        // If no address was put where it was loaded from, a number was.
        origin.is_foreign |= self.is_settled && origin.roots.is_empty() && origin.lay_beside > 0;
        origin.is_foreign &= own(class).is_none() || origin.roots.is_empty();
        if class == Some(StorageClass::PhysicalStorageBuffer) {
            origin = Origin { is_foreign: true, ..Origin::nothing() };
        }
        Origin { align: if origin.is_foreign { 1 } else { origin.align }, ..origin }
    }

    /// Where a variable is among the roots.
    pub fn position(&self, root: Value) -> Option<usize> {
        self.origins.get(&root)?.roots.first().copied().filter(|&position| self.roots[position] == root)
    }

    fn widen(&mut self, value: Value, by: &Origin) -> bool {
        *by != Origin::nothing() && self.origins.entry(value).or_insert_with(Origin::nothing).join(by)
    }

    fn held(&self, cx: &Context, pointer: Value) -> Origin {
        let pointer = self.origin(cx, pointer);
        let mut all = if pointer.is_foreign { self.elsewhere.clone() } else { Origin::nothing() };
        pointer.roots.iter().for_each(|&root| _ = all.join(&self.contents[root]));
        all
    }

    fn put(&mut self, cx: &Context, pointer: Value, what: &Origin) -> bool {
        let pointer = self.origin(cx, pointer);
        let changed = pointer.is_foreign && self.elsewhere.join(what);
        pointer.roots.iter().fold(changed, |changed, &root| self.contents[root].join(what) | changed)
    }

    fn is_cast(&self, pointer: Value) -> bool {
        self.is_made_by(pointer, OpKind::Bitcast)
    }

    fn is_made_by(&self, value: Value, kind: OpKind) -> bool {
        self.func.def_op(value).is_some_and(|op| self.func[op].kind == kind)
    }

    /// Returns whether anything was learnt.
    fn visit(&mut self, cx: &Context, layouts: &Layouts, op: Op) -> bool {
        let (func, data, mut changed) = (self.func, &self.func[op], false);
        for (port, range) in func.sends(op) {
            for (&to, &from) in func.port_values(port).iter().zip(&data.operands[range]) {
                changed |= self.widen(to, &self.origin(cx, from));
            }
        }
        if data.kind.is_control() {
            return changed;
        }
        let written = match (data.kind, data.pointer()) {
            (OpKind::Variable, _) => data.result().zip(data.operands.first().copied()),
            (_, pointer) => pointer.zip(data.named("value")),
        };
        if let Some((pointer, value)) = written {
            let (mut what, ty) = (self.origin(cx, value), func.type_of(cx, value));
            if what.is_foreign && !has_pointer(cx, ty) {
                // A number that lies beside a pointer in a struct does not make that foreign. One that is cast over it does.
                what.lay_beside = integer_width(cx, ty).max(1);
                what.is_foreign = what.lay_beside == 64 && self.is_cast(pointer);
            }
            what.align = if what.roots.is_empty() { MAX_ALIGN } else { what.align };
            changed |= self.put(cx, pointer, &what);
        } else if data.kind.is(Role::LOAD) && data.kind.is(Role::STORE) {
            changed |= self.put(cx, data.operands[0], &self.held(cx, data.operands[1]));
        }
        match data
            .result()
            .filter(|&it| data.kind != OpKind::Variable && cx.lanes(func[it].ty).0 != Type::BOOL)
        {
            Some(result) => self.widen(result, &self.of_result(cx, layouts, data, func[result].ty)) | changed,
            None => changed,
        }
    }

    fn of_result(&self, cx: &Context, layouts: &Layouts, op: &OpData, ty: Type) -> Origin {
        let is_pointer = |value: Value| has_pointer(cx, self.func.type_of(cx, value));
        if let Some(pointer) = op.pointer() {
            let held = self.held(cx, pointer);
            let is_number = match has_pointer(cx, ty) {
                true => held.lay_beside == 64 && self.is_cast(pointer),
                false => held.lay_beside == 64 || integer_width(cx, ty) < 64,
            };
            // Any zeros in memory can be read as null.
            return Origin { is_foreign: held.is_foreign || is_number, may_be_null: true, ..held };
        } else if let Some(chain) = op.as_chain() {
            let (base, moved) = (self.origin(cx, chain.base), Displacement::of(cx, self.func, layouts, op));
            let steps =
                moved.map_or(1, |it| it.scaled.iter().fold(it.constant as u32, |all, step| all | step.1));
            return Origin { align: align_at(base.align, steps), ..base };
        }
        let operands = &op.operands[usize::from(op.kind == OpKind::Select)..];
        let (mut all, has_pointers) = (Origin::nothing(), operands.iter().any(|&it| is_pointer(it)));
        operands.iter().for_each(|&operand| _ = all.join(&self.origin(cx, operand)));
        let is_foreign = |&operand: &Value| self.origin(cx, operand).is_foreign;
        if has_pointers {
            let is_number_beside = !has_pointer(cx, ty) && op.kind == OpKind::CompositeExtract;
            all.is_foreign =
                is_number_beside || operands.iter().filter(|&&it| is_pointer(it)).any(is_foreign);
        } else if op.kind != OpKind::Select && !has_pointer(cx, ty) {
            // An address plus a number is an address. The distance from one is a number.
            let is_distance = op.kind == OpKind::ISub && self.is_made_by(operands[1], OpKind::ConvertPtrToU);
            all.is_foreign = is_distance || operands.iter().all(|it| it.is_global() || is_foreign(it));
        }
        // A checked cast, which has no row, may give null.
        all.may_be_null |= !has_pointer(cx, ty) || !op.kind.has_row();
        if !all.roots.is_empty() && !has_pointer(cx, ty) {
            all.align = 1;
        }
        all
    }
}

/// That of an integer, of a vector's integers, or of a device address. Any other type has 0.
fn integer_width(cx: &Context, ty: Type) -> u32 {
    match *cx.type_kind(cx.lanes(ty).0) {
        TypeKind::Int { width, .. } => width,
        TypeKind::Pointer { .. } => 64,
        _ => 0,
    }
}
