//! A place in a function where ops are inserted.

use spirl_ir::marks::{self, Marks};
use spirl_ir::{At, Block, Context, Function, Location, Op, OpData, OpKind, Type, Value, Walk};

/// A place in a function, with all that is needed to make ops there. It checks nothing.
///
/// ```
/// use spirl::ir::Cursor;
/// use spirl::ops::{OpKind, view::IMul};
/// # let mut module = spirl::text::parse("spirl 1; func @twice(%x: u32) -> u32 { %y = imul %x, 2; return %y }")?;
///
/// let (func, cx) = module.edit(module.funcs()[0]);
/// Cursor::new(func, cx).rewrite(|cursor, op| {
///     let IMul { a, b, .. } = cursor.func.view(op)?;
///     (cursor.cx.as_u32(b) == Some(2)).then(|| cursor.op(OpKind::IAdd, cursor.type_of(a), &[a, a], &[]))
/// });
/// func.resolve_aliases();
/// assert!(spirl::text::print(&module).contains("iadd %x, %x"));
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Debug)]
pub struct Cursor<'a> {
    /// The function.
    pub func: &'a mut Function,
    /// Its module's types and constants.
    pub cx: &'a mut Context,
    /// Where the next op goes.
    pub at: At,
    /// The location that new ops get.
    pub location: Location,
}

impl<'a> Cursor<'a> {
    /// A cursor at the end of the function's entry block.
    pub fn new(func: &'a mut Function, cx: &'a mut Context) -> Self {
        Self { at: At::End(func.entry()), func, cx, location: Location::NONE }
    }

    /// A cursor before `op`, whose location new ops take.
    pub fn before(func: &'a mut Function, cx: &'a mut Context, op: Op) -> Self {
        Self { at: At::Before(op), location: func[op].location(), func, cx }
    }

    /// The same place, borrowed for a shorter time.
    pub fn reborrow(&mut self) -> Cursor<'_> {
        Cursor { func: self.func, cx: self.cx, at: self.at, location: self.location }
    }

    /// Goes before `op`, and takes its location.
    #[inline]
    pub fn goto_before(&mut self, op: Op) {
        (self.at, self.location) = (At::Before(op), self.func[op].location());
    }

    /// The block that the next op goes into.
    pub fn block(&self) -> Block {
        match self.at {
            At::Before(op) => self.func[op].block(),
            At::End(block) => block,
        }
    }

    /// The type of any value.
    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        self.func.type_of(self.cx, value)
    }

    /// Inserts an op without results.
    #[inline]
    pub fn insert(&mut self, data: OpData) -> Op {
        self.func.insert(self.at, data.located(self.location))
    }

    /// Inserts an op with one result, and returns that.
    #[inline]
    pub fn insert_value(&mut self, data: OpData, ty: Type) -> Value {
        self.func.insert_value(self.at, data.located(self.location), ty)
    }

    /// Inserts an op that has operands, literals and one result.
    pub fn op(&mut self, kind: OpKind, ty: Type, operands: &[Value], literals: &[u32]) -> Value {
        let literals = self.cx.intern_literals(literals);
        self.insert_value(OpData::new(kind, operands).with_literals(literals), ty)
    }

    /// Visits every op in order, with the cursor before it and its operands up to date.
    ///
    /// Where `visit` returns a value, that replaces the op's one result and the op is erased. If that result was
    /// `NonUniform`, so is what replaces it. Returns whether any op was replaced.
    pub fn rewrite(&mut self, mut visit: impl FnMut(&mut Cursor, Op) -> Option<Value>) -> bool {
        let (mut walk, mut changed) = (Walk::new(self.func), false);
        while let Some(op) = walk.next_op(self.func) {
            self.func.resolve_operands(op);
            self.goto_before(op);
            if let Some(value) = visit(self, op) {
                let value =
                    marks::replace(self.func, self.cx, At::Before(op), Marks::of_op(self.func, op), value);
                self.func.replace_op(op, value);
                changed = true;
            }
        }
        self.at = At::End(self.func.entry());
        changed
    }
}
