//! The families of plain types that rules ask for, such as "a vector of 3 32-bit floats".

use std::fmt;

/// A family of scalars or vectors, or of arrays or matrices of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// What the components are.
    pub component: Component,
    /// Their width in bits, if it is fixed.
    pub width: Option<u32>,
    /// How many of them there are.
    pub lanes: Lanes,
    /// What holds the scalar or vector.
    pub holder: Holder,
}

/// A family of scalar types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Component {
    Bool,
    /// Of either signedness.
    Int,
    Unsigned,
    Float,
    Number,
    Any,
}

/// Whether a type is a scalar or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Lanes {
    Scalar,
    Exactly(u32),
    Vector,
    ScalarOrVector,
}

/// What a scalar or vector is part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    /// Nothing.
    None,
    /// An array, of this length if it is fixed.
    Array(Option<u32>),
    /// A matrix of this many columns.
    Matrix(u32),
}

macro_rules! scalars {
    ($($name:ident $component:ident $width:expr,)*) => {$(
        #[doc = concat!("Scalars of `", stringify!($component), "` with a width of `", stringify!($width), "`.")]
        pub const $name: Shape =
            Shape { component: Component::$component, width: $width, lanes: Lanes::Scalar, holder: Holder::None };
    )*};
}

scalars! {
    BOOL Bool None,
    INT Int None,
    UINT Unsigned None,
    FLOAT Float None,
    NUMBER Number None,
    SCALAR Any None,
    I32 Int Some(32),
    U32 Unsigned Some(32),
    F32 Float Some(32),
}

impl Shape {
    /// With components of this width.
    pub const fn bits(self, width: u32) -> Self {
        Self { width: Some(width), ..self }
    }

    /// Vectors of this many components, or scalars for 1.
    pub const fn vec(self, count: u32) -> Self {
        Self { lanes: if count == 1 { Lanes::Scalar } else { Lanes::Exactly(count) }, ..self }
    }

    /// Vectors of any length.
    pub const fn vector(self) -> Self {
        Self { lanes: Lanes::Vector, ..self }
    }

    /// Scalars, and vectors of any length.
    pub const fn or_vector(self) -> Self {
        Self { lanes: Lanes::ScalarOrVector, ..self }
    }

    /// Arrays of any fixed length.
    pub const fn array(self) -> Self {
        Self { holder: Holder::Array(None), ..self }
    }

    /// Arrays of this length.
    pub const fn array_of(self, length: u32) -> Self {
        Self { holder: Holder::Array(Some(length)), ..self }
    }

    /// Matrices with this many columns.
    pub const fn columns(self, count: u32) -> Self {
        Self { holder: Holder::Matrix(count), ..self }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.holder {
            Holder::None => {}
            Holder::Array(None) => f.write_str("an array whose element is ")?,
            Holder::Array(Some(length)) => write!(f, "an array of {length} whose element is ")?,
            Holder::Matrix(count) => write!(f, "a matrix of {count} columns, each ")?,
        }
        let width = self.width.map(|width| format!("{width}-bit ")).unwrap_or_default();
        let component = match self.component {
            Component::Bool => "Boolean",
            Component::Int => "integer",
            Component::Unsigned => "unsigned integer",
            Component::Float => "float",
            Component::Number => "numeric",
            Component::Any => "numeric or Boolean",
        };
        let name = format!("{width}{component}");
        let article = if name.starts_with(['i', 'u', '8']) { "an" } else { "a" };
        match self.lanes {
            Lanes::Scalar => write!(f, "{article} {name} scalar"),
            Lanes::Exactly(count) => write!(f, "{article} {name} vector of {count}"),
            Lanes::Vector => write!(f, "{article} {name} vector"),
            Lanes::ScalarOrVector => write!(f, "{article} {name} scalar or vector"),
        }
    }
}
