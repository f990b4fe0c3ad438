//! The macros that turn the generated lists of names into newtypes.

macro_rules! constants {
    ($type:ty { $($name:ident = $value:literal,)* }) => {
        #[allow(non_upper_case_globals, missing_docs)]
        impl $type {
            $(pub const $name: Self = Self($value);)*
        }
    };
}

macro_rules! debug_as_display {
    ($type:ident) => {
        impl std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}

macro_rules! display_by_name {
    ($type:ident) => {
        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match self.name() {
                    Some(name) => f.pad(name),
                    None => std::fmt::Display::fmt(&self.0, f),
                }
            }
        }
        debug_as_display!($type);
    };
}

macro_rules! operand_type {
    ($(#[$attribute:meta])* $type:ident $values:tt) => {
        #[doc = concat!("An operand of the kind `", stringify!($type), "`.")]
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $(#[$attribute])*
        pub struct $type(pub u32);

        constants!($type $values);

        impl $type {
            /// The grammar's handle for this kind of operand.
            pub const KIND: crate::grammar::OperandKind = crate::grammar::OperandKind::$type;

            /// The grammar's entry for exactly this value.
            #[inline]
            pub fn enumerant(self) -> Option<&'static crate::grammar::Enumerant> {
                Self::KIND.enumerant(self.0)
            }

            /// The specification's name for exactly this value.
            #[inline]
            pub fn name(self) -> Option<&'static str> {
                Some(self.enumerant()?.name)
            }

            /// The value of this name or alias. A mask takes several, joined by `|`.
            #[inline]
            pub fn from_name(name: &str) -> Option<Self> {
                Self::KIND.value_named(name).map(Self)
            }
        }

        impl crate::grammar::Enumerated for $type {
            #[inline]
            fn kind_and_value(self) -> (crate::grammar::OperandKind, u32) {
                (Self::KIND, self.0)
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                Self::KIND.write_value(self.0, f)
            }
        }
        debug_as_display!($type);
    };
}

macro_rules! value_enum {
    ($type:ident $values:tt) => {
        operand_type!($type $values);
    };
}

macro_rules! bit_enum {
    ($type:ident $values:tt) => {
        operand_type!(#[derive(Default)] $type $values);

        impl $type {
            /// Whether every bit of `other` is set.
            #[inline]
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }

            /// Whether any bit of `other` is set.
            #[inline]
            pub const fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }

            /// This mask with the bits of `other` cleared.
            #[inline]
            pub const fn without(self, other: Self) -> Self {
                Self(self.0 & !other.0)
            }

            /// Whether no bit is set.
            #[inline]
            pub const fn is_empty(self) -> bool {
                self.0 == 0
            }
        }

        impl std::ops::BitOr for $type {
            type Output = Self;
            #[inline]
            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl std::ops::BitOrAssign for $type {
            #[inline]
            fn bitor_assign(&mut self, other: Self) {
                self.0 |= other.0;
            }
        }

        impl std::ops::BitAnd for $type {
            type Output = Self;
            #[inline]
            fn bitand(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }
        }
    };
}

macro_rules! ext_enum {
    ($type:ident $import:literal $values:tt) => {
        #[doc = concat!("An instruction of the extended set `", $import, "`.")]
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $type(pub u32);

        constants!($type $values);

        impl $type {
            /// The name of the set, without the version that some sets are imported with.
            pub const SET: &'static str = $import;

            /// The grammar's entry for this instruction.
            pub fn instruction(self) -> Option<&'static crate::grammar::Instruction> {
                crate::grammar::ext_set($import)?.instruction(self.0)
            }

            /// The specification's name for this instruction.
            pub fn name(self) -> Option<&'static str> {
                Some(self.instruction()?.name)
            }

            /// The instruction of this name.
            pub fn from_name(name: &str) -> Option<Self> {
                Some(Self(crate::grammar::ext_set($import)?.instruction_named(name)?.number))
            }
        }

        display_by_name!($type);
    };
}
