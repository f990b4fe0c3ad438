//! What the functions of a module share: types, module-level values, and the small interned lists.
//!
//! A [`Context`] only grows, so a handle from it stays good for as long as the module lives.

mod attributes;
mod constants;
mod descriptors;
mod globals;
mod images;
mod interner;
mod location;
mod types;

pub use attributes::{Attribute, Decorations, Literals, Name};
pub use globals::{Global, GlobalKind};
pub use location::{Line, Location, LocationData, Origin};
pub use types::{Contents, ImageType, MAX_TYPE_DEPTH, Member, Type, TypeData, TypeKind};

use crate::Spare;
use crate::marks::Traits;
use crate::spv::Decoration;
use interner::ListInterner;
use std::sync::atomic::{AtomicU64, Ordering};

/// The types, constants, globals, names and locations of one module.
///
/// ```
/// use spirl::{Env, Module, Type};
///
/// let cx = &mut Module::new(Env::VULKAN_1_1).cx;
/// let (pair, one) = (cx.vector_type(Type::U32, 2), cx.u32(1));
/// assert_eq!(cx.composite(pair, &[one, one]), cx.composite(pair, &[one, one]));
/// assert_eq!(cx.type_name(pair), "vec2<u32>");
/// ```
#[derive(Clone)]
pub struct Context {
    types: types::Types,
    globals: globals::Globals,
    names: attributes::Names,
    literals: ListInterner<u32>,
    decorations: ListInterner<Attribute<Decoration>>,
    decoration_traits: Spare<Traits>,
    /// A bit for each kind of decoration that a list has.
    decoration_kinds: u64,
    has_decoration_parameters: bool,
    locations: Spare<LocationData>,
    /// Whether nothing that the verifier has passed has been changed since.
    pub(crate) is_verified: bool,
    pub(crate) serial: Serial,
    functions_made: u32,
    pub(crate) ops: crate::ops::Registry,
}

/// Tells apart the contexts in which one handle may mean different things. A clone gets a new one.
pub(crate) struct Serial(u64);

impl Serial {
    #[inline]
    pub fn get(&self) -> u64 {
        self.0
    }
}

impl Default for Serial {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Clone for Serial {
    fn clone(&self) -> Self {
        Self::default()
    }
}

crate::pooled!(LocationData, Traits, Global, TypeData);

impl std::fmt::Debug for Context {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Context")
            .field("types", &self.type_count())
            .field("globals", &self.global_count())
            .finish_non_exhaustive()
    }
}

impl Context {
    pub(crate) fn new() -> Self {
        Self {
            types: types::Types::new(),
            globals: Default::default(),
            names: Default::default(),
            literals: ListInterner::new(),
            decorations: ListInterner::new(),
            decoration_traits: Spare::filled(Traits::NONE, 1),
            decoration_kinds: 0,
            has_decoration_parameters: false,
            locations: Spare::filled(LocationData::default(), 1),
            is_verified: false,
            serial: Serial::default(),
            functions_made: 0,
            ops: Default::default(),
        }
    }

    /// Whether any decoration names a value.
    #[doc(hidden)]
    #[inline]
    pub fn has_decoration_parameters(&self) -> bool {
        self.has_decoration_parameters
    }

    /// A number for a new function, which marks its values as its own.
    pub(crate) fn next_function_serial(&mut self) -> u32 {
        self.functions_made = self.functions_made.wrapping_add(1);
        self.functions_made
    }
}
