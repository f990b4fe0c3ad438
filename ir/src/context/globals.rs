//! Module-level values: everything that an operand can name outside its own function.
//!
//! Constants, undef, strings and references to types are *interned*, and are emitted only where used.
//! Variables, specialisation constants and other instructions are *declared*: each has identity, a name
//! and decorations, and is emitted, in the order of declaration, until it is erased.

use super::{Context, Decorations, Literals, Name, Type};
use crate::spv::{BuiltIn, Decoration, Opcode};
use crate::{Func, HashIndex, Spare, Value};

/// What a module-level value is. The set is closed: an instruction that SPIR-V gains is `Generic`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum GlobalKind {
    /// A boolean or a number: its bits, zero-extended.
    Scalar(u64),
    /// A composite of constants and undefs.
    Composite(Box<[Value]>),
    /// All zeroes, for a type that is not a scalar.
    Null,
    /// Any value, chosen anew at each use.
    Undef,
    /// A type, as the operand of a generic op or type.
    Type(Type),
    /// A function: the first operand of `call`, or a callback. Its type is the function's signature.
    Function(Func),
    /// An `OpString`.
    String(Box<str>),
    /// An extended instruction set, by the name that imports it.
    ExtSet(Box<str>),
    /// A scalar specialisation constant, with the bits of its default. `SpecId` is a decoration.
    Spec(u64),
    /// A variable. Its type is a pointer, which gives the storage class.
    Variable {
        /// A module-level value that it starts with.
        initializer: Option<Value>,
    },
    /// Any other module-level instruction, with its operands held as a generic op holds them.
    ///
    /// `OpSpecConstantOp` has the inner opcode as its first literal. `OpExtInst`, which is how debug
    /// information is declared, has its set as the first operand and its number as the first literal.
    Generic {
        /// The instruction.
        opcode: Opcode,
        /// Its ids, the result and its type aside.
        operands: Box<[Value]>,
        /// Its other words.
        literals: Literals,
    },
}

impl GlobalKind {
    /// The module-level values that this one names.
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Composite(operands) | Self::Generic { operands, .. } => operands,
            Self::Variable { initializer } => initializer.as_slice(),
            _ => &[],
        }
    }
}

/// A module-level value.
#[derive(Clone, Debug)]
pub struct Global {
    /// What it is.
    pub kind: GlobalKind,
    /// Its type: void for a type, a string, a set, and an instruction that has none.
    pub ty: Type,
    /// The name of a declared value.
    pub name: Option<Name>,
    /// The decorations of a declared value.
    pub decorations: Decorations,
    standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Standing {
    Interned,
    Declared,
    Erased,
}

impl Global {
    /// Whether this is a declared value that has not been erased.
    pub fn is_declared(&self) -> bool {
        self.standing == Standing::Declared
    }

    /// Whether this was erased, so that nothing may use it.
    pub fn is_erased(&self) -> bool {
        self.standing == Standing::Erased
    }

    /// Whether this is a variable, typed or untyped.
    pub fn is_variable(&self) -> bool {
        matches!(
            self.kind,
            GlobalKind::Variable { .. } | GlobalKind::Generic { opcode: Opcode::UntypedVariableKHR, .. }
        )
    }
}

#[derive(Clone)]
pub(super) struct Globals {
    data: Spare<Global>,
    interned: HashIndex,
    /// The undefs of the fixed types, which nearly every variable starts as.
    pub undefs: [Option<Value>; Type::FIXED_COUNT],
    /// All that were declared, erased ones too.
    declared: Spare<Value>,
}

impl Default for Globals {
    fn default() -> Self {
        Self {
            data: Spare::new(),
            interned: HashIndex::with_capacity(127),
            declared: Spare::new(),
            undefs: [None; Type::FIXED_COUNT],
        }
    }
}

impl Globals {
    #[inline]
    fn push(&mut self, ty: Type, kind: GlobalKind, standing: Standing) -> Value {
        self.data.push(Global { kind, ty, name: None, decorations: Decorations::NONE, standing });
        Value::global(self.data.len() - 1)
    }

    /// The value with this hash that `is_it`, which `make` gives if there is none yet.
    #[inline(always)]
    fn intern<K>(
        &mut self,
        ty: Type,
        hash: u64,
        key: K,
        is_it: impl Fn(&GlobalKind, &K) -> bool,
        make: impl FnOnce(K) -> GlobalKind,
    ) -> Value {
        let probe = self.interned.probe(hash, |index| {
            let global = &self.data[index as usize];
            is_it(&global.kind, &key) && global.ty == ty
        });
        probe.found.map_or_else(
            || {
                self.interned.set(probe, self.data.len() as u32);
                self.push(ty, make(key), Standing::Interned)
            },
            |index| Value::global(index as usize),
        )
    }
}

impl Context {
    /// The constant of a scalar type with these bits, cut to the type's width.
    pub fn scalar(&mut self, ty: Type, bits: u64) -> Value {
        let width = if ty == Type::BOOL { 1 } else { self.width(ty).unwrap_or(64) };
        let bits = bits & (u64::MAX >> (64 - width.clamp(1, 64)));
        let is_it = |kind: &GlobalKind, bits: &u64| matches!(kind, GlobalKind::Scalar(own) if own == bits);
        self.globals.intern(ty, HashIndex::hash((ty, bits)), bits, is_it, GlobalKind::Scalar)
    }

    /// A constant vector, matrix, array or struct.
    pub fn composite(&mut self, ty: Type, parts: &[Value]) -> Value {
        let is_it = |kind: &GlobalKind, parts: &&[Value]| matches!(kind, GlobalKind::Composite(own) if **own == **parts);
        self.globals.intern(ty, HashIndex::hash((ty, parts)), parts, is_it, |parts| {
            GlobalKind::Composite(parts.into())
        })
    }

    /// For all kinds but scalars and composites.
    pub(crate) fn intern_global(&mut self, ty: Type, kind: GlobalKind) -> Value {
        self.globals.intern(ty, HashIndex::hash((ty, &kind)), kind, GlobalKind::eq, |kind| kind)
    }

    /// Declares a new value with identity. A constant is declared only to carry decorations.
    pub fn declare(&mut self, ty: Type, kind: GlobalKind) -> Value {
        self.is_verified = false;
        let value = self.globals.push(ty, kind, Standing::Declared);
        self.globals.declared.push(value);
        value
    }

    /// Changes the type of the value that names a function, so that its callers keep their operand.
    pub(crate) fn set_signature(&mut self, function: Value, signature: Type) {
        self.is_verified = false;
        self.globals.data[function.index()].ty = signature;
    }

    /// Takes a declared value out of the module. Nothing may use it any more.
    pub fn erase_global(&mut self, value: Value) {
        self.declared_mut(value).standing = Standing::Erased;
    }

    /// The declared values, in order.
    #[inline]
    pub fn declared(&self) -> impl Iterator<Item = Value> {
        self.globals.declared.iter().copied().filter(|&value| self.global(value).is_declared())
    }

    /// A module-level value.
    #[inline]
    pub fn global(&self, value: Value) -> &Global {
        debug_assert!(value.is_global());
        &self.globals.data[value.index()]
    }

    /// What `value` is, if it is a module-level value.
    #[inline]
    pub fn global_kind(&self, value: Value) -> Option<&GlobalKind> {
        value.is_global().then(|| &self.global(value).kind)
    }

    /// The instruction set of a module-level `OpExtInst`.
    #[doc(hidden)]
    pub fn ext_set_of(&self, value: Value) -> Option<Value> {
        match self.global_kind(value)? {
            GlobalKind::Generic {
                opcode: Opcode::ExtInst | Opcode::ExtInstWithForwardRefsKHR,
                operands,
                ..
            } => operands.first().copied(),
            _ => None,
        }
    }

    /// Whether `set` is one of the three for debug information, which number what they share alike.
    #[doc(hidden)]
    pub fn is_debug_set(&self, set: Value) -> bool {
        self.as_str(set).is_some_and(|name| {
            name.starts_with("NonSemantic.Shader.DebugInfo.")
                || name == "OpenCL.DebugInfo.100"
                || name == "DebugInfo"
        })
    }

    /// Whether a module-level value is an instruction of such a set.
    #[doc(hidden)]
    pub fn is_debug_information(&self, value: Value) -> bool {
        self.ext_set_of(value).is_some_and(|set| self.is_debug_set(set))
    }

    /// The constant that is the built-in `WorkgroupSize`. It overrides the mode of every entry point.
    #[doc(hidden)]
    pub fn size_constant(&self) -> Option<Value> {
        self.may_have_decoration(Decoration::BuiltIn).then_some(())?;
        self.declared().find(|&value| {
            let built_in = self.decoration_word(self.global(value).decorations, Decoration::BuiltIn);
            built_in == Some(BuiltIn::WorkgroupSize.0) && !self.global(value).is_variable()
        })
    }

    /// A declared value, to change. Interned values never change.
    pub fn declared_mut(&mut self, value: Value) -> &mut Global {
        self.is_verified = false;
        let global = &mut self.globals.data[value.index()];
        debug_assert!(value.is_global() && global.standing != Standing::Interned);
        global
    }

    /// How many module-level values exist: a bound on their [`Value::index`].
    #[doc(hidden)]
    #[inline]
    pub fn global_count(&self) -> usize {
        self.globals.data.len()
    }
}
