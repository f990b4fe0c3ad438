//! Code: a function has a body, a body holds blocks, a block has parameters and ops, and an op may hold bodies.
//!
//! Each function has its own arenas. Nothing here checks what it is given: that is the builder's and
//! the verifier's job.

mod aliases;
mod block;
mod boxes;
mod control;
mod edit;
mod function;
mod handle;
mod header;
mod op;
mod records;
mod value;
mod walk;

pub use block::{BlockData, BodyData, Case};
pub use control::{Guard, Port, Transfer};
pub use edit::At;
pub use function::Function;
pub use handle::{Block, Body, Handle, Op, SideTable};
pub use op::{Edge, Flags, Head, OpData, Operands};
pub use records::Record;
pub use value::{Def, Identity, MAX_VALUES, Value, ValueData, ValueMap};
pub use walk::{Event, Walk};
