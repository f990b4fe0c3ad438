//! From a WebAssembly module to a spirl module with a compute kernel for each exported function.
//!
//! Each invocation makes one call. All share the linear memory, and each has globals of its own.

mod function;
mod instance;
mod memory;
mod numeric;
mod sections;

pub use instance::{Instance, Trap};

use memory::Memory;
use sections::Sections;
use spirl::builder::{Access, Builder, Slot};
use spirl::pass::Pipeline;
use spirl::{Env, Error, ErrorKind, Hardening, Module, Type, Value};
use wasmparser::{FuncType, ValType};

/// Each invocation's share of C's stack, in bytes.
pub const STACK_SHARE: u32 = 512;
const GROUP: u32 = 64;
const MEMORY_BINDING: u32 = 0;
const CALLS_BINDING: u32 = 1;

type Result<T = (), E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// The kernels of a binary, and what the host needs to run them.
pub fn translate(binary: &[u8]) -> Result<(Module, Instance)> {
    let sections = Sections::read(binary)?;
    let b = Builder::new(Env::VULKAN_1_2);
    let program = Program::declare(&b, &sections)?;
    for (function, body) in program.functions.iter().zip(&sections.bodies) {
        function::define(&program, function, body)?;
    }
    let calls =
        b.buffer(Slot::new("calls").binding(0, CALLS_BINDING), b.vector(Type::U32, 2), Access::ReadWrite);
    for &(name, index) in &sections.exports {
        b.compute(name, GROUP, || program.kernel(calls, &program.functions[index as usize]));
    }
    let instance = Instance::new(&sections);

    // Hardening defines as WebAssembly does what SPIR-V leaves open: a shift by any count, the remainder of the
    // least integer by -1, a saturating conversion, and the root of a negative number.
    let mut module = b.finish()?;
    Pipeline::harden(Hardening::new().arithmetic(true).float_functions(true)).run(&mut module)?;
    Ok((module, instance))
}

/// What the code of a module can name, as spirl's values.
struct Program<'a> {
    b: &'a Builder<'static>,
    sections: &'a Sections<'a>,
    functions: Vec<Function>,
    globals: Vec<Value>,
    memory: Option<Memory>,
    /// A variable that holds 0, until the invocation meets a [`Trap`].
    trap: Value,
}

struct Function {
    name: String,
    value: Value,
    params: Vec<Type>,
    results: Vec<Type>,
    /// A struct of the results, unless there is none or one.
    result: Type,
}

impl<'a> Program<'a> {
    fn declare(b: &'a Builder<'static>, sections: &'a Sections<'a>) -> Result<Self> {
        let function = |index| {
            let name = sections.function_name(index);
            let [params, results] = signature(sections.function_type(index))?;
            let result = match results[..] {
                [] => Type::VOID,
                [one] => one,
                _ => b.structure("Results", results.iter().map(|&ty| ("", ty))),
            };
            Ok(Function { value: b.declare_function(&name, &params, result), name, params, results, result })
        };
        let global = |(index, first)| {
            let first =
                numeric::constant(b, first).ok_or_else(|| unsupported("globals that hold references"))?;
            Ok(b.private(&format!("global{index}"), first))
        };
        Ok(Self {
            b,
            sections,
            functions: (0..sections.bodies.len() as u32).map(function).collect::<Result<_>>()?,
            globals: sections.globals.iter().enumerate().map(global).collect::<Result<_>>()?,
            memory: sections.memory.as_ref().map(|bytes| Memory::declare(b, bytes.len() as u32)),
            trap: b.private("trap", 0u32),
        })
    }

    fn call(&self, function: &Function, arguments: &[Value]) -> Vec<Value> {
        let result = self.b.call(function.value, arguments);
        match function.results.len() {
            1 => vec![result],
            count => (0..count).map(|index| self.b.get(result, index)).collect(),
        }
    }

    /// Makes this invocation's call, whose record in `calls` has the trap, then the arguments or the results.
    fn kernel(&self, calls: Value, function: &Function) {
        let b = self.b;
        let (id, slots) = (b.global_id(0), record_slots(function.params.len(), function.results.len()));
        b.if_then(b.ge(id, b.div(b.len(calls), slots)), || b.ret(()));
        if let Some(index) = self.sections.stack_pointer {
            let pointer = self.globals[index as usize];
            b.store(pointer, b.sub(b.load(pointer), b.mul(id, STACK_SHARE)));
        }

        // A slot is two words, so that only a module with 64-bit numbers needs a device that has them.
        let record = b.mul(id, slots);
        let slot = |index: usize| b.at(calls, b.add(record, index));
        let argument = |(index, &ty): (usize, &Type)| {
            let words = b.load(slot(1 + index));
            b.bitcast(if is_wide(ty) { words } else { b.get(words, 0) }, ty)
        };
        let arguments: Vec<Value> = function.params.iter().enumerate().map(argument).collect();
        for (index, result) in self.call(function, &arguments).into_iter().enumerate() {
            let words = match is_wide(b.type_of(result)) {
                true => b.bitcast(result, b.vector(Type::U32, 2)),
                false => b.vec((b.bitcast(result, Type::U32), 0)),
            };
            b.store(slot(1 + index), words);
        }
        b.store(slot(0), b.vec((b.load(self.trap), 0)));
    }
}

fn record_slots(params: usize, results: usize) -> usize {
    1 + params.max(results)
}

/// In WebAssembly as in spirl the op gives the sign, so all integers are unsigned.
fn number_type(ty: ValType) -> Result<Type> {
    match ty {
        ValType::I32 => Ok(Type::U32),
        ValType::I64 => Ok(Type::U64),
        ValType::F32 => Ok(Type::F32),
        ValType::F64 => Ok(Type::F64),
        _ => Err(unsupported(&format!("values of the type {ty}")).into()),
    }
}

/// The types of the parameters and of the results.
fn signature(ty: &FuncType) -> Result<[Vec<Type>; 2]> {
    let types = |list: &[ValType]| list.iter().map(|&ty| number_type(ty)).collect::<Result<_>>();
    Ok([types(ty.params())?, types(ty.results())?])
}

fn is_wide(ty: Type) -> bool {
    matches!(ty, Type::U64 | Type::F64)
}

fn unsupported(what: &str) -> Error {
    Error::new(ErrorKind::Unsupported, format!("a kernel can't have {what}"))
}
