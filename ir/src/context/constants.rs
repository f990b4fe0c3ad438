//! Making and reading the interned module-level values.

use super::{Context, GlobalKind, Type, TypeKind};
use crate::{Func, Value};

impl Context {
    /// `true` or `false`.
    pub fn bool(&mut self, value: bool) -> Value {
        self.scalar(Type::BOOL, value.into())
    }

    /// A `u32` constant.
    pub fn u32(&mut self, value: u32) -> Value {
        self.scalar(Type::U32, value.into())
    }

    /// The zero of any type.
    pub fn null(&mut self, ty: Type) -> Value {
        match self.type_kind(ty) {
            TypeKind::Bool | TypeKind::Int { .. } | TypeKind::Float { .. } => self.scalar(ty, 0),
            _ => self.intern_global(ty, GlobalKind::Null),
        }
    }

    /// Any value of a type.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.globals.undefs.get(ty.index()).copied().flatten().unwrap_or_else(|| {
            let undef = self.intern_global(ty, GlobalKind::Undef);
            self.globals.undefs.get_mut(ty.index()).into_iter().for_each(|known| *known = Some(undef));
            undef
        })
    }

    /// A string, as an operand or a file's name.
    pub fn string(&mut self, text: &str) -> Value {
        self.intern_global(Type::VOID, GlobalKind::String(text.into()))
    }

    /// An extended instruction set, as the first operand of a generic `OpExtInst`.
    pub fn ext_set(&mut self, import_name: &str) -> Value {
        self.intern_global(Type::VOID, GlobalKind::ExtSet(import_name.into()))
    }

    /// A type, as an operand.
    pub fn type_value(&mut self, ty: Type) -> Value {
        self.intern_global(Type::VOID, GlobalKind::Type(ty))
    }

    /// The bits of a scalar constant. A specialisation constant is not one.
    #[inline]
    pub fn as_bits(&self, value: Value) -> Option<u64> {
        match self.global_kind(value)? {
            GlobalKind::Scalar(bits) => Some(*bits),
            _ => None,
        }
    }

    /// The bits of a scalar constant, where they fit 32.
    #[inline]
    pub fn as_u32(&self, value: Value) -> Option<u32> {
        self.as_bits(value)?.try_into().ok()
    }

    /// The value of a boolean constant.
    #[inline]
    pub fn as_bool(&self, value: Value) -> Option<bool> {
        self.as_bits(value).filter(|_| self.global(value).ty == Type::BOOL).map(|bits| bits != 0)
    }

    /// The text of a string, or the name of an instruction set.
    pub fn as_str(&self, value: Value) -> Option<&str> {
        match self.global_kind(value)? {
            GlobalKind::String(text) | GlobalKind::ExtSet(text) => Some(text),
            _ => None,
        }
    }

    /// The function that a value names.
    #[inline]
    pub fn as_function(&self, value: Value) -> Option<Func> {
        match self.global_kind(value)? {
            GlobalKind::Function(func) => Some(*func),
            _ => None,
        }
    }

    /// Whether a value is a scalar, composite or null constant.
    #[inline]
    pub fn is_constant(&self, value: Value) -> bool {
        matches!(
            self.global_kind(value),
            Some(GlobalKind::Scalar(_) | GlobalKind::Composite(_) | GlobalKind::Null)
        )
    }

    /// Whether a value is undef.
    #[inline]
    pub fn is_undef(&self, value: Value) -> bool {
        matches!(self.global_kind(value), Some(GlobalKind::Undef))
    }

    /// A part of a composite constant, null or undef.
    pub fn constant_part(&mut self, value: Value, index: u32) -> Option<Value> {
        let kind = self.global_kind(value)?;
        let part = self.part_type(self.global(value).ty, index)?;
        match kind {
            GlobalKind::Composite(parts) => parts.get(index as usize).copied(),
            GlobalKind::Null => Some(self.null(part)),
            GlobalKind::Undef => Some(self.undef(part)),
            _ => None,
        }
    }
}
