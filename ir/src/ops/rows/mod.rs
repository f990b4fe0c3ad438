//! The rows of the op table, a file for each family. `rows!` says how to read one.

mod arithmetic;
mod glsl;
mod group;
mod image;
mod memory;
mod opencl;
mod ray;

use super::eval::functions as f;
use super::row::Row;
use super::{Effects, Marked, OpKind, Role, Stages, rules};

pub(super) const GROUPS: &[&[Row]] =
    &[arithmetic::ROWS, memory::ROWS, group::ROWS, image::ROWS, ray::ROWS, glsl::ROWS, opencl::ROWS];

pub(super) mod views {
    pub use super::arithmetic::views::*;
    pub use super::glsl::views::*;
    pub use super::group::views::*;
    pub use super::image::views::*;
    pub use super::memory::views::*;
    pub use super::opencl::views::*;
    pub use super::ray::views::*;
}

/// Calls the macro `$method` once for each row, as `$method!([form] Kind name(operand operand …));`.
///
/// This is how a row gives the builder a method. Inside `impl Builder`, write
/// `for_each_method!(method);`, where `method!` has a rule for each form:
///
/// ```text
/// ([] $kind:ident $name:ident($($operand:ident)*))      the result type is inferred
/// ([Type] $kind:ident $name:ident($($operand:ident)*))  the caller states it
/// ([()] $kind:ident $name:ident($($operand:ident)*))    there is no result
/// ([_] $($row:tt)*)                                     no method: it takes literals, or a list
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! for_each_method {
    ($method:ident) => {
        $crate::arithmetic_methods!($method);
        $crate::memory_methods!($method);
        $crate::group_methods!($method);
        $crate::image_methods!($method);
        $crate::glsl_methods!($method);
        $crate::opencl_methods!($method);
    };
}

// The signatures that several families share. An integer op takes either sign unless it says `uint`.
const INT_1: &str = "<T: int, N>(vec<N, T>) -> vec<N, ~T>";
const INT_2: &str = "<T: int, N>(vec<N, T>, vec<N, ~T>) -> vec<N, ~T>";
const INT_3: &str = "<T: int, N>(vec<N, T>, vec<N, ~T>, vec<N, ~T>) -> vec<N, ~T>";
const FLOAT_1: &str = "<T: float, N>(vec<N, T>) -> vec<N, T>";
const FLOAT_2: &str = "<T: float, N>(vec<N, T>, vec<N, T>) -> vec<N, T>";
const FLOAT_3: &str = "<T: float, N>(vec<N, T>, vec<N, T>, vec<N, T>) -> vec<N, T>";
const LENGTH: &str = "<T: float, N>(vec<N, T>) -> T";
const DISTANCE: &str = "<T: float, N>(vec<N, T>, vec<N, T>) -> T";
