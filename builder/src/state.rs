//! What a builder knows, and the two steps that every call takes: checking a value and inserting an op.

use super::control::frames::Frame;
use super::control::functions::Program;
use super::instructions::answers::Answers;
use super::memory::resources::Bindings;
use super::{Result, ensure, misuse, nothing};
use crate::rewrite::Cursor;
use rustc_hash::FxHashMap;
use spirl_ir::layout::Layouts;
use spirl_ir::spv::Version;
use spirl_ir::{
    At, Block, Context, Error, ErrorKind, Flags, Func, Function, Literals, Location, MAX_VALUES, Module, Op,
    OpData, OpKind, Place, Type, Value, ValueData,
};

/// The most values that a function or the module level may have: SPIR-V's limit on ids.
const VALUE_LIMIT: usize = MAX_VALUES / 4;
const CALLERS: usize = 64;

pub(super) struct State<'a> {
    home: Home<'a>,
    current: Current<'a>,
    pub site: Site,
    pub error: Option<Error>,
    pub caller: &'static std::panic::Location<'static>,
    pub location: Location,
    /// Calls that have made ops lately, by their addresses, so that most have one location however often they run.
    /// A builder at a cursor has none: its ops stand for those that were there.
    callers: Vec<(usize, Location)>,
    pub fast_math: Flags,
    pub layouts: Layouts,
    pub bindings: Bindings,
    pub program: Program,
    pub answers: Answers,
    pub pointer_types: [Type; 16],

    pub loop_hint: Literals,
    pub branch_hint: Literals,
    /// Whether any value is marked as non-uniform, so that accesses have to look.
    pub has_non_uniform: bool,
    /// Whether something was built that only the verifier can check, such as dominance among raw blocks.
    pub needs_verifier: bool,
}

enum Home<'a> {
    Module(Box<Module>),
    Cursor(&'a mut Context),
}

/// The function that ops go into. That of a module is taken out of it meanwhile, to save a look-up an op,
/// and changes places with an empty one, which is also what is current outside all functions.
enum Current<'a> {
    Taken(Box<Function>),
    Cursor(&'a mut Function),
}

/// Where ops go, and all else that belongs to one function.
pub(super) struct Site {
    pub func: Option<Func>,
    pub at: At,
    /// Whether an op may go at `at`: there is a function, and the block has no terminator.
    pub open: bool,
    /// The structured ops around `at`, the innermost last.
    pub frames: Vec<Frame>,
    /// By index, the values whose body has been closed. Those past the end are in scope.
    pub hidden: Vec<bool>,
    /// The latest structured op that nothing leaves.
    pub endless: Option<Op>,
    /// What pointers point to for the user, where the type doesn't tell: a `u32` that holds a boolean.
    pub disguised: FxHashMap<Value, Type>,
}

impl Site {
    pub fn new(func: Option<Func>, at: At, open: bool) -> Self {
        let (frames, hidden, disguised) = Default::default();
        Self { func, at, open, frames, hidden, endless: None, disguised }
    }

    /// Takes the values with these indices out of scope.
    pub fn hide(&mut self, indices: std::ops::Range<usize>) {
        if self.hidden.len() < indices.end {
            self.hidden.resize(indices.end, false);
        }
        self.hidden[indices].fill(true);
    }
}

impl<'a> State<'a> {
    pub fn new(mut module: Module) -> Self {
        let outside = Box::new(Function::new(&mut module.cx, nothing(), &[], Type::VOID));
        let site = Site::new(None, At::End(outside.entry()), false);
        let callers = vec![(0, Location::NONE); CALLERS];
        Self {
            callers,
            ..Self::with(Home::Module(Box::new(module)), Current::Taken(outside), site, Location::NONE)
        }
    }

    pub fn at(Cursor { func, cx, at, location }: Cursor<'a>) -> Self {
        let open = !matches!(at, At::End(block) if is_complete(func, block));
        Self::with(Home::Cursor(cx), Current::Cursor(func), Site::new(None, at, open), location)
    }

    fn with(home: Home<'a>, current: Current<'a>, site: Site, location: Location) -> Self {
        Self {
            home,
            current,
            site,
            error: None,
            caller: std::panic::Location::caller(),
            location,
            callers: Vec::new(),
            fast_math: Flags::NONE,
            layouts: Layouts::default(),
            bindings: Bindings::default(),
            program: Program::default(),
            answers: Answers::default(),
            pointer_types: [Type::VOID; 16],
            loop_hint: Literals::NONE,
            branch_hint: Literals::NONE,
            has_non_uniform: false,
            needs_verifier: false,
        }
    }

    #[inline(always)]
    pub fn edit(&mut self) -> (&mut Function, &mut Context) {
        let func = match &mut self.current {
            Current::Taken(func) => &mut **func,
            Current::Cursor(func) => func,
        };
        let cx = match &mut self.home {
            Home::Module(module) => &mut module.cx,
            Home::Cursor(cx) => cx,
        };
        (func, cx)
    }

    #[inline(always)]
    pub fn func(&self) -> &Function {
        match &self.current {
            Current::Taken(func) => func,
            Current::Cursor(func) => func,
        }
    }

    #[inline(always)]
    pub fn func_mut(&mut self) -> &mut Function {
        self.edit().0
    }

    #[inline(always)]
    pub fn cx(&self) -> &Context {
        match &self.home {
            Home::Module(module) => &module.cx,
            Home::Cursor(cx) => cx,
        }
    }

    #[inline(always)]
    pub fn cx_mut(&mut self) -> &mut Context {
        self.edit().1
    }

    /// The module, unless this is at a cursor. Its current function is away: see [`Self::function`].
    pub fn module(&mut self) -> Result<&mut Module> {
        match &mut self.home {
            Home::Module(module) => Ok(module),
            Home::Cursor(_) => Err(needs_module()),
        }
    }

    /// Whether this builds a whole module of at least this version.
    pub fn has_version(&self, version: Version) -> bool {
        matches!(&self.home, Home::Module(module) if module.version() >= version)
    }

    /// Any function of the module.
    pub fn function(&mut self, func: Func) -> Result<&mut Function> {
        if self.site.func == Some(func) { Ok(self.func_mut()) } else { Ok(&mut self.module()?[func]) }
    }

    /// Goes on in another function or outside all, and returns where building was.
    pub fn move_to(&mut self, site: Site) -> Site {
        if let (Home::Module(module), Current::Taken(current)) = (&mut self.home, &mut self.current) {
            for func in [self.site.func, site.func].into_iter().flatten() {
                std::mem::swap(&mut **current, &mut module[func]);
            }
        }
        std::mem::replace(&mut self.site, site)
    }

    pub fn into_module(self) -> Result<Module> {
        match self.home {
            Home::Module(module) => Ok(*module),
            Home::Cursor(_) => Err(needs_module()),
        }
    }

    pub fn is_outside_functions(&self) -> bool {
        matches!(self.home, Home::Module(_)) && self.site.func.is_none()
    }

    /// The block that ops go into.
    pub fn block(&self) -> Block {
        match self.site.at {
            At::Before(op) => self.func()[op].block(),
            At::End(block) => block,
        }
    }

    /// The place of the current call: in the front end's source if known, else in the Rust code.
    pub fn place(&self) -> Place {
        self.cx().place(self.location).unwrap_or_else(|| self.caller.into())
    }

    /// The same place, for an op.
    #[inline(always)]
    fn here(&mut self) -> Location {
        if self.location != Location::NONE || self.callers.len() < CALLERS {
            return self.location;
        }
        let (caller, address) = (self.caller, std::ptr::from_ref(self.caller).addr());
        let slot = address / size_of::<std::panic::Location>() % CALLERS;
        if self.callers[slot].0 != address {
            self.callers[slot] = (address, self.cx_mut().add_caller(caller));
        }
        self.callers[slot].1
    }

    #[cold]
    pub fn fail(&mut self, error: Error) {
        self.error = Some(error.at(self.place()));
    }

    pub fn show(&self, ty: Type) -> String {
        self.cx().type_name(ty)
    }

    /// The type of a value that has been checked.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.func().type_of(self.cx(), value)
    }

    /// The type of a value of this function or of the module, in scope or not.
    #[inline(always)]
    pub fn known(&self, value: Value) -> Result<Type> {
        if let Some(data) = self.func().get(value) {
            Ok(data.ty)
        } else if value.is_global() && value.index() < self.cx().global_count() {
            Ok(self.cx().global(value).ty)
        } else {
            Err(stranger(value))
        }
    }

    /// The type of a value that may be used here.
    #[inline(always)]
    pub fn check(&self, value: Value) -> Result<Type> {
        match self.func().get(value) {
            Some(_) if self.site.hidden.get(value.index()) == Some(&true) => Err(out_of_scope()),
            _ => self.known(value),
        }
    }

    pub fn check_type(&self, ty: Type) -> Result {
        ensure(ty.index() < self.cx().type_count(), || "this type belongs to another module")
    }

    /// Fails unless `found`, which is `what`, has the type `wanted`.
    #[inline]
    pub fn expect(&self, what: &str, wanted: Type, found: Type) -> Result {
        ensure(wanted == found, || format!("{what} must be {}, not {}", self.show(wanted), self.show(found)))
    }

    /// Inserts an op that has no results yet.
    #[inline]
    pub fn insert(&mut self, data: OpData) -> Result<Op> {
        self.ensure_open(data.kind)?;
        let (at, location) = (self.site.at, self.here());
        Ok(self.func_mut().insert(at, data.located(location)))
    }

    #[inline(always)]
    pub fn ensure_open(&self, kind: OpKind) -> Result {
        if self.site.open && self.func().value_count().max(self.cx().global_count()) < VALUE_LIMIT {
            Ok(())
        } else {
            Err(self.why_closed(kind))
        }
    }

    /// Fails if there is no room for more constants.
    #[inline]
    pub fn check_room(&self) -> Result {
        if self.cx().global_count() < VALUE_LIMIT { Ok(()) } else { Err(too_many_values()) }
    }

    #[cold]
    fn why_closed(&self, kind: OpKind) -> Error {
        let name = kind.name();
        if self.site.open {
            too_many_values()
        } else if self.is_outside_functions() {
            misuse(format!("`{name}` can only be built inside a function"))
        } else {
            misuse(format!("`{name}` can't be reached: its block has ended"))
                .with_help("`is_terminated` tells when to skip dead code")
        }
    }

    /// Inserts an op whose operands and type are right. Outside functions it is a specialisation constant.
    pub fn emit(&mut self, kind: OpKind, ty: Type, operands: &[Value], literals: &[u32]) -> Result<Value> {
        if !self.site.open && self.is_outside_functions() && super::values::constants::is_spec_op(kind) {
            return self.spec_op(kind, ty, operands, literals);
        }
        let literals = self.cx_mut().intern_literals(literals);
        let op = self
            .insert(OpData::new(kind, operands).with_literals(literals).with_flags(self.flags_for(kind)))?;
        Ok(if ty == Type::VOID { nothing() } else { self.func_mut().add_result(op, ty) })
    }

    /// As [`Self::emit`], and quicker, for a few operands and no literals.
    #[inline(always)]
    pub fn emit_plain<const N: usize>(
        &mut self,
        kind: OpKind,
        ty: Type,
        operands: [Value; N],
    ) -> Result<Value> {
        if !self.site.open {
            return self.emit(kind, ty, &operands, &[]);
        }
        self.ensure_open(kind)?;
        let (at, flags, location) = (self.site.at, self.flags_for(kind), self.here());
        let data = OpData::new(kind, &operands).with_flags(flags).located(location);
        if ty == Type::VOID {
            self.func_mut().insert(at, data);
            return Ok(nothing());
        }
        Ok(self.func_mut().insert_plain(at, data, ValueData::new(ty)).1)
    }

    #[inline(always)]
    fn flags_for(&self, kind: OpKind) -> Flags {
        if self.fast_math != Flags::NONE && kind.is_float_math() { self.fast_math } else { Flags::NONE }
    }

    pub fn set_name(&mut self, value: Value, name: &str) -> Result {
        self.known(value)?;
        let name = Some(self.cx_mut().add_name(name));
        if !value.is_global() {
            self.func_mut()[value].name = name;
        } else if let Some(func) = self.cx().as_function(value) {
            self.function(func)?.name = name;
        } else if self.cx().global(value).is_declared() {
            self.cx_mut().declared_mut(value).name = name;
        }
        Ok(())
    }
}

/// Whether a block ends with a terminator.
pub(super) fn is_complete(func: &Function, block: Block) -> bool {
    func[block].last().is_some_and(|last| func[last].kind.is_terminator())
}

#[cold]
fn too_many_values() -> Error {
    Error::new(ErrorKind::Limit, format!("a module can have at most {VALUE_LIMIT} values"))
}

fn needs_module() -> Error {
    misuse("this call changes the module, and a builder at a cursor has only one function")
}

#[cold]
fn stranger(value: Value) -> Error {
    if value == nothing() {
        misuse("the call that gave this value has no result")
    } else if value.is_global() {
        misuse("this value belongs to another module")
    } else {
        misuse("this value belongs to another function").with_help("pass it as an argument")
    }
}

#[cold]
fn out_of_scope() -> Error {
    misuse("this value is out of scope: the body that made it has ended")
        .with_help("return it from that body's closure, or keep it in a variable")
}
