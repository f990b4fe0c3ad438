//! The two ways to rewrite a function: in place with a [`Cursor`], or by copying it with a [`Transform`].

mod cursor;
mod custom_op;
mod lowering;
mod transform;

pub use cursor::Cursor;
pub use custom_op::CustomOp;
#[doc(hidden)]
pub use lowering::lower_custom_ops;
pub use transform::Transform;
