//! The passes of spirl: optimisation and legalisation, and the manager that runs them.

mod branches;
mod harden;
mod legalize;
mod link;
mod manager;
mod opt;
mod pipelines;
mod support;
mod uniformity;

pub use harden::{Bounds, Hardening};
pub use legalize::kernel::{KernelArgument, kernel_arguments};
pub use link::{Linker, Specialization};
pub use manager::{Changed, FuncContext, Pass, PassReport, Pipeline};
pub use pipelines::Level;
pub use uniformity::{Uniform, Uniformity, divergence_warnings};
