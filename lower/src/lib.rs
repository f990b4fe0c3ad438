//! The passes of spirl: optimisation and legalisation, and the manager that runs them.

mod cleanup;
mod harden;
mod legalize;
mod link;
mod manager;
mod opt;
mod phase;
mod pipelines;
mod sink;
mod support;
mod uniformity;

pub use harden::{Bounds, Hardening};
pub use legalize::hlsl::{mend_refused, mend_retargeted, mend_verified};
pub use legalize::kernel::{KernelArgument, kernel_arguments};
pub use link::{Host, Linker, Neighbours, Specialization};
pub use manager::{Changed, FuncContext, Pass, PassReport, Pipeline, Replacement};
pub use pipelines::Level;
pub use uniformity::{Uniform, Uniformity, divergence_warnings};
