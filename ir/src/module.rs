//! A module: functions, entry points, and what the target must be told about them.

use crate::spv::{AddressingModel, Capability, ExecutionModel, MemoryModel, Opcode, Version};
use crate::{Context, Env, Function, GlobalKind, Literals, Target, Type, TypeKind, Value};
use crate::{Identity, KindSet};
use slotmap::SlotMap;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

slotmap::new_key_type! {
    /// A handle of a function in its module. The traits that it has from its arena's crate are not stable.
    pub struct Func;
}

/// A function that the host can start. Its execution modes are the function's.
#[derive(Clone, Debug)]
pub struct EntryPoint {
    /// The name that the host uses.
    pub name: String,
    /// The stage.
    pub model: ExecutionModel,
    /// Where it starts.
    pub func: Func,
    /// Variables that belong to it even if it does not use them. The emitter adds those that it does use.
    pub interface: Vec<Value>,
}

/// A debug instruction about the whole module: `OpSource` and its kin, and `OpModuleProcessed`.
#[derive(Clone, Debug)]
pub struct SourceNote {
    /// The instruction.
    pub opcode: Opcode,
    /// Its ids: the name of an `OpSource`'s file.
    pub operands: Vec<Value>,
    /// Its other words.
    pub literals: Literals,
}

/// Where a module came from, which decides how much of its needs spirl works out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Provenance {
    /// It was built or written for spirl, which infers its `NonUniform` marks and all its capabilities.
    #[default]
    Built,
    /// It was read from SPIR-V, so it has said what it asks of a device. It gains only what it is invalid without.
    Read,
}

/// A program. Index it with a [`Func`].
///
/// ```
/// let module = spirl::text::parse("spirl 1; func @one() -> u32 { return 1 }")?;
/// let func = &module[module.funcs()[0]];
/// assert_eq!(func.name.map(|name| module.cx.name(name)), Some("one"));
/// # Ok::<(), spirl::Error>(())
/// ```
#[derive(Clone)]
pub struct Module {
    /// Its types and module-level values.
    pub cx: Context,
    /// The environment that it is meant for.
    pub env: Env,
    pub(crate) target: Option<Target>,
    pub(crate) version: Version,
    pub(crate) provenance: Provenance,
    pub(crate) addressing: AddressingModel,
    pub(crate) memory_model: MemoryModel,
    pub(crate) capabilities: Vec<Capability>,
    pub(crate) extensions: Vec<String>,
    /// Its entry points.
    pub entry_points: Vec<EntryPoint>,
    pub(crate) notes: Vec<SourceNote>,
    functions: SlotMap<Func, Function>,
    order: Vec<Func>,
    identities: NonZeroU32,
    /// How it stood when the verifier last passed it, unless a function has been lent to be changed since.
    pub(crate) verified: Option<crate::verify::Stamp>,
}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Module")
            .field("env", &self.env)
            .field("entry_points", &self.entry_points)
            .field("ops", &self.op_count())
            .finish_non_exhaustive()
    }
}

impl Module {
    /// An empty shader module in the newest version that `env` takes.
    pub fn new(env: Env) -> Self {
        Self {
            cx: Context::new(),
            env,
            target: None,
            version: env.version(),
            provenance: Provenance::Built,
            addressing: AddressingModel::Logical,
            memory_model: MemoryModel::GLSL450,
            capabilities: Vec::new(),
            extensions: Vec::new(),
            entry_points: Vec::new(),
            notes: Vec::new(),
            functions: SlotMap::with_key(),
            order: Vec::new(),
            identities: NonZeroU32::MIN,
            verified: None,
        }
    }

    /// Makes it a module for `target`, in the newest version that this takes. Legalisation does the rest.
    ///
    /// From SPIR-V 1.6 on, a driver may vary the size of subgroups. So a module that uses them stops at 1.5,
    /// unless the target has one of its ops only in 1.6.
    pub fn retarget(&mut self, target: Target) {
        let stops = self.version < Version::V1_6
            && target.env.version() >= Version::V1_6
            && crate::analysis::uses_subgroups(self)
            && !crate::analysis::needs_1_6(self, &target);
        (self.env, self.version) = (target.env, if stops { Version::V1_5 } else { target.env.version() });
        self.target = Some(target);
    }

    /// Whether it follows the Kernel model, whose control flow needs no structure.
    pub fn is_kernel(&self) -> bool {
        self.memory_model == MemoryModel::OpenCL && !self.capabilities.contains(&Capability::Shader)
    }

    /// Declares a capability, whether or not anything needs it.
    pub fn require_capability(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    /// Declares an extension, whether or not anything needs it.
    pub fn require_extension(&mut self, name: &str) {
        if !self.extensions.iter().any(|extension| extension == name) {
            self.extensions.push(name.to_owned());
        }
    }

    /// Adds a function whose entry block has these parameters and no ops.
    pub fn add_function(&mut self, params: &[Type], result: Type) -> Func {
        self.verified = None;
        let cx = &mut self.cx;
        let signature = cx.intern_type(TypeKind::Function { result, params: params.into() });
        let func = self.functions.insert_with_key(|func| {
            let value = cx.intern_global(signature, GlobalKind::Function(func));
            Function::new(cx, value, params, result)
        });
        self.order.push(func);
        func
    }

    /// Gives a function the signature of the parameters that it now has, and of this result.
    pub fn update_signature(&mut self, func: Func, result: Type) {
        let (func, cx) = self.edit(func);
        let params = func.params().iter().map(|&param| func[param].ty).collect();
        let signature = cx.intern_type(TypeKind::Function { result, params });
        cx.set_signature(func.value, signature);
        func.result_type = result;
    }

    /// Erases the functions for which `keep` is false. Nothing may name them any more.
    pub fn retain_functions(&mut self, mut keep: impl FnMut(Func, &Function) -> bool) {
        self.verified = None;
        self.functions.retain(|id, func| keep(id, func));
        self.order.retain(|&func| self.functions.contains_key(func));
    }

    /// The functions, in the order in which they were added.
    pub fn funcs(&self) -> &[Func] {
        &self.order
    }

    /// Whether `func` has not been erased.
    pub fn has_func(&self, func: Func) -> bool {
        self.functions.contains_key(func)
    }

    /// A function to change, with the context that it needs.
    pub fn edit(&mut self, func: Func) -> (&mut Function, &mut Context) {
        self.verified = None;
        (&mut self.functions[func], &mut self.cx)
    }

    /// As [`Self::edit`], with another function to read, unless the two are one.
    #[doc(hidden)]
    pub fn edit_with(&mut self, func: Func, other: Func) -> Option<(&mut Function, &Function, &mut Context)> {
        let [func, other] = self.functions.get_disjoint_mut([func, other])?;
        self.verified = None;
        Some((func, other, &mut self.cx))
    }

    /// The context to change, with all functions to read.
    #[doc(hidden)]
    pub fn split<'a>(&'a mut self) -> (&'a mut Context, impl Fn(Func) -> &'a Function + Copy) {
        let functions = &self.functions;
        (&mut self.cx, move |func| &functions[func])
    }

    /// Whether any function may have an op of any of these kinds.
    #[doc(hidden)]
    #[inline]
    pub fn may_have(&self, kinds: &KindSet) -> bool {
        self.functions.values().any(|func| func.kinds().intersects(kinds))
    }

    /// Gives an [`Identity`] to each value of a function that has none.
    pub fn identify_values(&mut self) {
        for func in &self.order {
            for value in self.functions[*func].values_mut() {
                value.identify(|| {
                    self.identities = self.identities.saturating_add(1);
                    Identity(self.identities)
                });
            }
        }
    }

    /// How many ops all functions have.
    pub fn op_count(&self) -> usize {
        self.functions.values().map(Function::op_count).sum()
    }
}

impl Index<Func> for Module {
    type Output = Function;

    #[inline]
    fn index(&self, func: Func) -> &Function {
        &self.functions[func]
    }
}

impl IndexMut<Func> for Module {
    #[inline]
    fn index_mut(&mut self, func: Func) -> &mut Function {
        self.edit(func).0
    }
}
