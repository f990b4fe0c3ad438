//! Replacing an op by a formula of others. Calls nest, and nothing is checked, so that a pass can work
//! while the module's types are half changed.

use super::branches::{again, as_integer};
use super::{lane_width, splat, type_at};
use spirl_builder::rewrite::Cursor;
use spirl_ir::marks::{self, Marks};
use spirl_ir::spv::StorageClass;
use spirl_ir::{
    At, Context, Error, ErrorKind, Flags, Function, Op, OpData, OpKind, Type, TypeKind, Value, ops,
};
use std::cell::{Cell, RefCell};

/// The most parts that the expansion of one op may take apart.
const MAX_PARTS: u32 = 1 << 16;

/// Makes ops before the one that is being expanded.
pub struct Synth<'a> {
    cursor: RefCell<Cursor<'a>>,
    op: Op,
    fast_math: Cell<Flags>,
    pub(super) changed: Cell<bool>,
    parts: Cell<u32>,
}

impl<'a> Synth<'a> {
    pub fn before(func: &'a mut Function, cx: &'a mut Context, op: Op) -> Self {
        let fast_math = Cell::new(Marks::of_op(func, op).fast_math());
        let cursor = RefCell::new(Cursor::before(func, cx, op));
        Self { cursor, op, fast_math, changed: Cell::new(false), parts: Cell::new(0) }
    }

    /// Gives no fast-math licence to the ops that are made from now on, since they check what it would assume.
    pub fn strictly(&self) -> &Self {
        self.fast_math.set(Flags::NONE);
        self
    }

    /// Runs `work`, which only reads, on the function.
    pub fn look<T>(&self, work: impl FnOnce(&Function, &Context) -> T) -> T {
        let cursor = self.cursor.borrow();
        work(cursor.func, cursor.cx)
    }

    /// The value that names the function.
    pub fn function(&self) -> Value {
        self.cursor.borrow().func.value()
    }

    /// Runs `work` on the types and constants.
    pub fn cx<T>(&self, work: impl FnOnce(&mut Context) -> T) -> T {
        work(self.cursor.borrow_mut().cx)
    }

    /// Runs `work`, which changes the function, on the cursor and the op being expanded.
    pub fn edit<T>(&self, work: impl FnOnce(&mut Cursor<'a>, Op) -> T) -> T {
        self.changed.set(true);
        work(&mut self.cursor.borrow_mut(), self.op)
    }

    /// A copy of the op that defines a value.
    pub fn maker(&self, value: Value) -> Option<OpData> {
        let func = &self.cursor.borrow().func;
        func.def_op(value).map(|op| func[op].clone())
    }

    /// Erases an op that has no result.
    pub fn erase(&self) -> Option<Value> {
        self.edit(|cursor, op| cursor.func.erase(op));
        None
    }

    pub fn error(&self, kind: ErrorKind, message: &str) -> Error {
        let cursor = self.cursor.borrow();
        let name = cursor.func[self.op].kind.name();
        cursor.func.error_at(cursor.cx, self.op, kind, format!("`{name}`: {message}"))
    }

    pub fn refuse<T>(&self, message: &str) -> Result<T, Error> {
        Err(self.error(ErrorKind::Unsupported, message))
    }

    /// Counts parts against the budget of one expansion.
    pub fn spend(&self, parts: u32) -> Result<(), Error> {
        self.parts.set(self.parts.get().saturating_add(parts));
        match self.parts.get() {
            ..MAX_PARTS => Ok(()),
            _ => Err(self.error(ErrorKind::Limit, "the value has too many parts to take one by one")),
        }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.cursor.borrow().type_of(value)
    }

    /// The type of the op being expanded: void if it has no result.
    pub fn result_type(&self) -> Type {
        let result = self.cursor.borrow().func[self.op].result();
        result.map_or(Type::VOID, |result| self.ty(result))
    }

    pub fn kind_of(&self, ty: Type) -> TypeKind {
        self.cx(|cx| cx.type_kind(ty).clone())
    }

    pub fn lanes(&self, ty: Type) -> (Type, u32) {
        self.cx(|cx| cx.lanes(ty))
    }

    pub fn vector(&self, lane: Type, count: u32) -> Type {
        self.cx(|cx| cx.vector_type(lane, count))
    }

    /// The width of a number, or of a vector's lanes.
    pub fn width(&self, ty: Type) -> u32 {
        self.cx(|cx| lane_width(cx, ty).unwrap_or(0))
    }

    /// The type with as many lanes as `model`, of `lane`.
    pub fn like(&self, model: Type, lane: Type) -> Type {
        self.vector(lane, self.lanes(model).1)
    }

    /// The type with as many lanes as `model`, of unsigned integers of this width.
    pub fn unsigned(&self, model: Type, width: u32) -> Type {
        self.like(model, self.cx(|cx| cx.intern_type(TypeKind::Int { width, signed: false })))
    }

    pub fn pointee(&self, pointer: Value) -> Type {
        let ty = self.ty(pointer);
        self.cx(|cx| cx.as_pointer(ty).map_or(Type::VOID, |(_, pointee)| pointee))
    }

    /// What an access chain with this base and these indices points to.
    pub fn pointee_at(&self, base: Value, indices: &[Value]) -> Type {
        let whole = self.pointee(base);
        self.cx(|cx| type_at(cx, whole, indices).unwrap_or(Type::VOID))
    }

    pub fn literals(&self, op: &OpData) -> Vec<u32> {
        self.cx(|cx| cx.literals(op.literals()).to_vec())
    }

    /// A constant with these bits in every lane.
    pub fn int(&self, ty: Type, bits: u64) -> Value {
        self.cx(|cx| splat(cx, ty, bits))
    }

    /// A constant with this float in every lane. The number must be exact in `ty`.
    pub fn float(&self, ty: Type, number: f64) -> Value {
        let (lane, wide) = (self.lanes(ty).0, self.int(Type::F64, number.to_bits()));
        let bits = self.cx(|cx| match lane {
            Type::F64 => Some(number.to_bits()),
            _ => ops::fold(cx, OpKind::FConvert, &[wide], &[], lane).and_then(|it| cx.as_bits(it)),
        });
        self.int(ty, bits.expect("a normal float folds"))
    }

    /// An op with literals. Float math gets the permissions of the op being expanded.
    pub fn op_with(&self, kind: OpKind, ty: Type, operands: &[Value], literals: &[u32]) -> Value {
        self.edit(|cursor, _| {
            let flags = if kind.is_float_math() { self.fast_math.get() } else { Flags::NONE };
            let literals = cursor.cx.intern_literals(literals);
            cursor.insert_value(OpData::new(kind, operands).with_literals(literals).with_flags(flags), ty)
        })
    }

    pub fn op(&self, kind: OpKind, ty: Type, operands: &[Value]) -> Value {
        self.op_with(kind, ty, operands, &[])
    }

    /// An op that does the work of the one being expanded for a part of its operands, and so has all its marks.
    pub fn piece(&self, kind: OpKind, ty: Type, operands: &[Value], literals: &[u32]) -> Value {
        let piece = self.op_with(kind, ty, operands, literals);
        self.edit(|cursor, op| {
            let whole = Marks::of_op(cursor.func, op);
            marks::split(cursor.func, whole, piece);
        });
        piece
    }

    /// The op being expanded once more, with other operands.
    pub fn again(&self, operands: &[Value]) -> Option<Value> {
        self.edit(|cursor, op| again(cursor, op, operands))
    }

    /// Changes the op being expanded, which keeps its result and marks.
    pub fn rewrite(&self, kind: OpKind, operands: &[Value], literals: &[u32]) -> Option<Value> {
        self.edit(|cursor, op| {
            cursor.func.rewrite(op, kind, operands.into(), cursor.cx.intern_literals(literals))
        });
        None
    }

    /// Changes only its operands.
    pub fn set_operands(&self, operands: &[Value]) {
        self.edit(|cursor, op| *cursor.func.operands_mut(op) = operands.into());
    }

    /// Changes only its literals.
    pub fn set_literals(&self, literals: &[u32]) {
        self.edit(|cursor, op| cursor.func.set_literals(op, cursor.cx.intern_literals(literals)));
    }

    /// A variable of the function.
    pub fn local(&self, ty: Type, initializer: Option<Value>) -> Value {
        let pointer = self.cx(|cx| cx.pointer_type(StorageClass::Function, ty));
        self.op(OpKind::Variable, pointer, initializer.as_slice())
    }

    /// A pointer to a part of what `base` points to.
    pub fn chain(&self, base: Value, indices: &[Value]) -> Value {
        self.chain_to(self.pointee_at(base, indices), base, indices)
    }

    /// As [`Self::chain`], for a part that is known to be a `part`.
    pub fn chain_to(&self, part: Type, base: Value, indices: &[Value]) -> Value {
        if indices.is_empty() {
            return base;
        }
        let storage = self.storage(base).unwrap_or(StorageClass::Function);
        let ty = self.cx(|cx| cx.pointer_type(storage, part));
        self.op(OpKind::AccessChain, ty, &[&[base], indices].concat())
    }

    pub fn storage(&self, pointer: Value) -> Option<StorageClass> {
        self.look(|func, cx| cx.storage_class(func.type_of(cx, pointer)))
    }

    pub fn load(&self, pointer: Value) -> Value {
        self.op(OpKind::Load, self.pointee(pointer), &[pointer])
    }

    /// An op without a result.
    pub fn effect(&self, kind: OpKind, operands: &[Value], literals: &[u32]) {
        self.edit(|cursor, _| {
            let literals = cursor.cx.intern_literals(literals);
            cursor.insert(OpData::new(kind, operands).with_literals(literals));
        });
    }

    /// An op whose result has the type of its first operand.
    pub fn same(&self, kind: OpKind, operands: &[Value]) -> Value {
        self.op(kind, self.ty(operands[0]), operands)
    }

    /// An op on a value and an integer constant of its type.
    pub fn with_int(&self, kind: OpKind, value: Value, bits: u64) -> Value {
        self.same(kind, &[value, self.int(self.ty(value), bits)])
    }

    pub fn compare(&self, kind: OpKind, a: Value, b: Value) -> Value {
        self.op(kind, self.like(self.ty(a), Type::BOOL), &[a, b])
    }

    /// Compares each lane with the number that has these bits.
    pub fn compare_to(&self, kind: OpKind, value: Value, bits: u64) -> Value {
        self.compare(kind, value, self.int(self.ty(value), bits))
    }

    pub fn is_zero(&self, value: Value) -> Value {
        self.compare_to(OpKind::IEqual, value, 0)
    }

    /// The number with these bits in the lanes where the condition holds, and `otherwise` in the rest.
    pub fn replace_where(&self, condition: Value, bits: u64, otherwise: Value) -> Value {
        self.select(condition, self.int(self.ty(otherwise), bits), otherwise)
    }

    /// The bits of a scalar constant.
    pub fn bits(&self, value: Value) -> Option<u64> {
        self.cx(|cx| cx.as_bits(value))
    }

    /// Whether a value is a constant, and the bits of each lane pass a test.
    pub fn all_lanes(&self, value: Value, test: impl Fn(u64) -> bool) -> bool {
        let count = self.lanes(self.ty(value)).1;
        let lane =
            |index| if count == 1 { Some(value) } else { self.cx(|cx| cx.constant_part(value, index)) };
        (0..count).all(|index| lane(index).and_then(|it| self.bits(it)).is_some_and(&test))
    }

    /// An index as an integer of another type. A constant stays one.
    pub fn index(&self, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.edit(|cursor, _| as_integer(cursor, value, ty)) }
    }

    /// A choice between numbers or vectors, valid in every version.
    pub fn select(&self, condition: Value, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        self.op(OpKind::Select, ty, &[self.splat(condition, self.lanes(ty).1), a, b])
    }

    /// A scalar in each of `count` lanes. A vector stays as it is.
    pub fn splat(&self, value: Value, count: u32) -> Value {
        match self.lanes(self.ty(value)) {
            (lane, 1) if count > 1 => self.construct(self.vector(lane, count), &vec![value; count as usize]),
            _ => value,
        }
    }

    pub fn construct(&self, ty: Type, parts: &[Value]) -> Value {
        self.op(OpKind::CompositeConstruct, ty, parts)
    }

    pub fn part_type(&self, ty: Type, index: u32) -> Type {
        self.cx(|cx| cx.part_type(ty, index).unwrap_or(Type::VOID))
    }

    pub fn part(&self, value: Value, index: u32) -> Value {
        self.op_with(OpKind::CompositeExtract, self.part_type(self.ty(value), index), &[value], &[index])
    }

    /// The lanes of a vector, or the columns of a matrix.
    pub fn parts(&self, value: Value) -> Vec<Value> {
        let ty = self.ty(value);
        (0..self.cx(|cx| cx.part_count(ty)).unwrap_or(0)).map(|index| self.part(value, index)).collect()
    }

    /// The same bits as another type.
    pub fn cast(&self, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.op(OpKind::Bitcast, ty, &[value]) }
    }

    /// Integers cut or zero-extended to `ty`.
    pub fn zero_extend(&self, value: Value, ty: Type) -> Value {
        match self.width(ty) {
            width if width == self.width(self.ty(value)) => self.cast(value, ty),
            width => self.cast(self.op(OpKind::UConvert, self.unsigned(ty, width), &[value]), ty),
        }
    }

    /// Integers cut or sign-extended to `ty`.
    pub fn sign_extend(&self, value: Value, ty: Type) -> Value {
        let is_same = self.width(ty) == self.width(self.ty(value));
        if is_same { self.cast(value, ty) } else { self.op(OpKind::SConvert, ty, &[value]) }
    }

    /// Combines values from the left. There is at least one.
    pub fn reduce(&self, kind: OpKind, values: impl IntoIterator<Item = Value>) -> Value {
        values.into_iter().reduce(|all, next| self.same(kind, &[all, next])).expect("there are values")
    }

    /// Runs `build` with new ops going to `at`.
    pub fn at<T>(&self, at: At, build: impl FnOnce() -> T) -> T {
        let old = std::mem::replace(&mut self.cursor.borrow_mut().at, at);
        let built = build();
        self.cursor.borrow_mut().at = old;
        built
    }
}
