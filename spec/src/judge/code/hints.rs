//! Hints on control flow.

use crate::judge::prelude::*;
use crate::spv::LoopControl;

/// `words` are the mask and its parameters.
pub fn loop_controls(words: &[u32]) -> Verdict {
    let control = LoopControl(words.first().copied().unwrap_or(0));
    let unrolls = LoopControl::Unroll | LoopControl::PeelCount | LoopControl::PartialCount;
    ensure!(
        !(control.contains(LoopControl::DontUnroll) && control.intersects(unrolls)),
        "DontUnroll contradicts {}",
        control & unrolls
    );
    if control.contains(LoopControl::IterationMultiple) {
        let before = control
            & (LoopControl::DependencyLength | LoopControl::MinIterations | LoopControl::MaxIterations);
        ensure!(
            words.get(1 + before.0.count_ones() as usize) != Some(&0),
            "IterationMultiple must be above 0"
        );
    }
    Ok(())
}
