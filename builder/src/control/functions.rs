//! Functions and calls.

use crate::args::Arg;
use crate::instructions::methods::runs_anywhere;
use crate::state::{Site, State};
use crate::{Args, Builder, MixedArgs, Result, ensure, misuse, nothing};
use rustc_hash::FxHashMap;
use spirl_ir::ops::Stages;
use spirl_ir::spv::{Decoration, FunctionControl};
use spirl_ir::{At, Attribute, Contents, Error, Func, OpKind, Place, Type, TypeKind, Value};

/// SPIR-V's limit on the parameters of a function.
const MAX_PARAMS: usize = 255;

/// Room for so many ops saves the first few doublings of the arenas.
const FIRST_OPS: usize = 32;

/// The types of some parameters: an array, a slice or a `Vec`.
///
/// Only spirl implements this trait.
pub trait Params: Sealed {
    /// The same shape, holding the parameters.
    type Values;

    #[doc(hidden)]
    fn types(&self) -> &[Type];

    #[doc(hidden)]
    fn values(values: Vec<Value>) -> Self::Values;
}

/// Users can't name it, so the hidden methods of [`Params`] are free to change.
pub trait Sealed {}

impl<const N: usize> Sealed for [Type; N] {}

impl<const N: usize> Params for [Type; N] {
    type Values = [Value; N];
    fn types(&self) -> &[Type] {
        self
    }
    fn values(values: Vec<Value>) -> [Value; N] {
        values.try_into().unwrap_or([nothing(); N])
    }
}

macro_rules! lists_of_types {
    ($($list:ty),*) => {$(
        impl Sealed for $list {}

        impl Params for $list {
            type Values = Vec<Value>;
            fn types(&self) -> &[Type] {
                self
            }
            fn values(values: Vec<Value>) -> Vec<Value> {
                values
            }
        }
    )*};
}

lists_of_types!(&[Type], Vec<Type>, &Vec<Type>);

/// What is kept about the module's functions until `finish` can see them all.
#[derive(Default)]
pub struct Program {
    /// The functions that have been declared and not begun, with where.
    pub undefined: FxHashMap<Func, Place>,
    /// For each function, its first op for each set of stages that ops are limited to.
    pub limits: FxHashMap<Func, Vec<Limit>>,
    /// The workgroup size that is given as a built-in, which then holds for all entry points.
    pub shared_size: Option<Place>,
    pub has_calls: bool,
}

/// An op that only some stages can run.
pub struct Limit {
    pub stages: Stages,
    pub kind: OpKind,
    pub place: Place,
}

/// Functions. A function is a [`Value`], and may be built in the middle of another.
impl Builder<'_> {
    /// Builds a function. `body` gets its parameters and returns its result, or `()` if that is void.
    #[track_caller]
    pub fn function<P: Params, A: Args>(
        &self,
        name: &str,
        params: P,
        result: Type,
        body: impl FnOnce(P::Values) -> A,
    ) -> Value {
        let function = self.declare_function(name, params.types(), result);
        let count = params.types().len();
        self.define_with(function, |params| {
            body(P::values(params.unwrap_or_else(|| vec![nothing(); count])))
        });
        function
    }

    /// Declares a function, so that calls can be built before [`define_function`](Self::define_function).
    #[track_caller]
    pub fn declare_function(&self, name: &str, params: &[Type], result: Type) -> Value {
        self.value(|s| {
            ensure(params.len() <= MAX_PARAMS, || format!("a function has at most {MAX_PARAMS} parameters"))?;
            params.iter().try_for_each(|&ty| s.check_sized(ty, "a parameter"))?;
            if result != Type::VOID {
                s.check_sized(result, "the result of a function")?;
            }
            let place = s.place();
            let func = s.module()?.add_function(params, result);
            s.program.undefined.insert(func, place);
            let location = s.location;
            let (function, cx) = s.module()?.edit(func);
            function.name = (!name.is_empty()).then(|| cx.add_name(name));
            function.set_location(location);
            let aliased = Attribute::new(Decoration::Aliased, &[]);
            for (param, &ty) in function.params().to_vec().into_iter().zip(params) {
                if cx.as_pointer(ty).is_some() && cx.holds(ty, Contents::ADDRESS) {
                    function[param].decorations = cx.intern_decorations(std::slice::from_ref(&aliased));
                }
            }
            Ok(function.value())
        })
    }

    /// Builds the body of a declared function. After a misuse, `body` is not called.
    #[track_caller]
    pub fn define_function<A: Args>(&self, function: Value, body: impl FnOnce(&[Value]) -> A) {
        self.define_with(function, |params| {
            params.map_or_else(MixedArgs::new, |params| MixedArgs::new().and(body(&params)))
        });
    }

    /// Calls a function. If that returns nothing, the result can't be used.
    #[track_caller]
    pub fn call(&self, function: Value, args: impl Args) -> Value {
        let args = args.args();
        self.value(|s| {
            let callee = s.as_function(function)?;
            let is_entry =
                |s: &mut State| s.module().is_ok_and(|m| m.entry_points.iter().any(|e| e.func == callee));
            ensure(!is_entry(s), || "an entry point can't be called")?;
            let TypeKind::Function { result, params } = s.cx().type_kind(s.ty(function)).clone() else {
                return Err(not_a_function());
            };
            let mut operands = s.operands_of(&args.0, &params, "the arguments")?;
            operands.insert(0, function);
            s.program.has_calls = true;
            s.emit(OpKind::FunctionCall, result, &operands, &[])
        })
    }

    /// Returns from the function, with its result or `()`.
    #[track_caller]
    pub fn ret(&self, result: impl Args) {
        let result = result.args();
        self.attempt(|s| s.ret(&result.0));
    }

    /// Says whether a function should be inlined, or is pure or const.
    #[track_caller]
    pub fn set_control(&self, function: Value, control: FunctionControl) {
        self.attempt(|s| {
            let clashes = control.contains(FunctionControl::Inline | FunctionControl::DontInline);
            ensure(!clashes, || "a function can't be both Inline and DontInline")?;
            s.attribute(control, &[])?;
            let func = s.as_function(function)?;
            s.function(func)?.control = control;
            Ok(())
        });
    }

    #[track_caller]
    pub(super) fn define_with<A: Args>(&self, function: Value, body: impl FnOnce(Option<Vec<Value>>) -> A) {
        let begun = self.attempt(|s| {
            let func = s.as_function(function)?;
            ensure(s.program.undefined.remove(&func).is_some(), || "this function has been defined already")?;
            s.module()?[func].reserve(FIRST_OPS);
            let entry = s.module()?[func].entry();
            let outer = s.move_to(Site::new(Some(func), At::End(entry), true));
            Ok((outer, s.func().params().to_vec()))
        });
        let (outer, params) = begun.unzip();
        let result = body(params);
        let result = result.args();
        self.attempt(|s| {
            if s.func().result_type() == Type::VOID && s.site.open || s.reaches_end()? {
                s.ret(&result.0)?;
            }
            s.check_blocks()
        });
        if let Some(outer) = outer {
            self.state.borrow_mut().move_to(outer);
        }
    }
}

impl State<'_> {
    pub fn as_function(&self, value: Value) -> Result<Func> {
        self.known(value)?;
        self.cx().as_function(value).ok_or_else(not_a_function)
    }

    fn ret(&mut self, result: &[Arg]) -> Result {
        let operands = match (self.func().result_type(), result) {
            (Type::VOID, []) => None,
            (Type::VOID, _) => return Err(misuse("this function returns nothing")),
            (ty, &[result]) => Some(self.operand_of(result, ty, "the function's result")?),
            (ty, _) => return Err(misuse(format!("this function must return one {}", self.show(ty)))),
        };
        self.leave_function(OpKind::Return, operands.as_slice())
    }

    /// Notes that the current function has an op that only these stages can run.
    pub fn limit_stages(&mut self, kind: OpKind, stages: Stages) {
        let Some(func) = self.site.func.filter(|_| !runs_anywhere(stages)) else { return };
        if !self.program.limits.get(&func).is_some_and(|all| all.iter().any(|limit| limit.stages == stages)) {
            let place = self.place();
            self.program.limits.entry(func).or_default().push(Limit { stages, kind, place });
        }
    }
}

fn not_a_function() -> Error {
    misuse("this value is not a function")
}
