//! Each permutation that a target may lack is compiled for one that does, and held against the real op.

use super::kernel;
use super::values::{Trial, can_run};
use crate::{ALL, batches, test_each};
use spirl::ir::OpKind;
use spirl::ops::Permutation;
use spirl::run::{Device, Interpreter, Kernel};
use spirl::spv::Capability;
use spirl::{Env, Error, Module, Options, Target};
use std::io::Write;

const EMULATED: &[Capability] = &[
    Capability::Int8,
    Capability::Int16,
    Capability::Int64,
    Capability::Float16,
    Capability::StorageBuffer8BitAccess,
    Capability::StorageBuffer16BitAccess,
    Capability::AtomicFloat16AddEXT,
    Capability::AtomicFloat32AddEXT,
    Capability::AtomicFloat16MinMaxEXT,
    Capability::AtomicFloat32MinMaxEXT,
    Capability::DotProduct,
    Capability::DotProductInputAll,
    Capability::DotProductInput4x8Bit,
    Capability::DotProductInput4x8BitPacked,
];
const SUBGROUP_SIZE: u32 = 8;

/// What the manual lists as errors.
fn is_beyond_emulation(permutation: &Permutation) -> bool {
    let (kind, text) = (permutation.kind().unwrap(), permutation.description());
    let is_long = text.contains("u64") || text.contains("i64");
    match kind.combiner() {
        _ if text.contains("coop<") => true,
        _ if text.starts_with("atomic") => is_long || text.contains("Workgroup, f16"),
        Some(OpKind::IMul) => is_long,
        Some(OpKind::UMin | OpKind::SMin | OpKind::UMax | OpKind::SMax) => is_long && text.contains("Scan"),
        _ => false,
    }
}

fn kept(permutation: &Permutation) -> Vec<Capability> {
    let mut all: Vec<Capability> =
        permutation.capabilities().iter().copied().filter(|it| !EMULATED.contains(it)).collect();
    all.push(Capability::GroupNonUniformArithmetic);
    all.sort();
    all
}

/// The outputs of the real ops and of their emulations.
fn outputs(trials: &[Trial]) -> Result<[Vec<u64>; 2], Error> {
    let (mut module, launch) = kernel::build(trials);
    let device = Device::from(Interpreter::new().subgroup_size(SUBGROUP_SIZE));
    let run = |kernel| {
        let output = device.run(&kernel, &launch)?;
        let bytes = output.buffer("outputs")?.bytes().as_chunks().0;
        Ok::<_, Error>(bytes.iter().copied().map(u64::from_le_bytes).collect())
    };
    let (real, mut target) = (Kernel::new(&module)?, Target::new(Env::VULKAN_1_3));
    target.capabilities = Some(kept(trials[0].permutation));
    let words = spirl::compile(&mut module, &Options::new().target(target))?;
    spirl_testkit::validate(&words, "vulkan1.3");
    let emulated = Kernel::from_words(&words)?.compiled_from(&real);
    Ok([run(real)?, run(emulated)?])
}

#[test]
fn emulations_agree_with_the_real_ops() {
    let is_emulated = |it: &&Permutation| it.capabilities().iter().any(|it| EMULATED.contains(it));
    let (refused, emulated): (Vec<_>, Vec<_>) =
        ALL.iter().filter(can_run).filter(is_emulated).partition(|it| is_beyond_emulation(it));
    let all = batches(emulated.iter().copied(), 12, |it| (kept(it), it.name().to_owned()));
    test_each(&all, |batch| {
        let cx = &mut Module::new(Env::VULKAN_1_3).cx;
        let trials: Vec<_> = batch.iter().map(|permutation| Trial::new(cx, permutation)).collect();
        let [real, emulated] = match outputs(&trials) {
            Ok(both) => both,
            Err(error) => return vec![format!("the batch of {}: {}", batch[0], error.message())],
        };
        let mut start = 0;
        let complaint = |trial: &Trial| {
            let range = start..start + trial.output_count();
            start = range.end;
            let compared =
                trial.compare_device(&real[range.clone()], &emulated[range], SUBGROUP_SIZE as usize);
            compared.err().map(|complaint| format!("{}: {complaint}", trial.permutation))
        };
        trials.iter().filter_map(complaint).collect()
    });
    test_each(&refused, |permutation| {
        let trial = Trial::new(&mut Module::new(Env::VULKAN_1_3).cx, permutation);
        match outputs(&[trial]) {
            Err(error) if error.help().is_some() && error.to_string().contains("kernel.rs:") => Vec::new(),
            other => vec![format!("{permutation} must be refused with help and its line: {:?}", other.err())],
        }
    });
    _ = writeln!(
        std::io::stderr(),
        "\n{} permutations were emulated, and {} refused",
        emulated.len(),
        refused.len()
    );
    assert!(emulated.len() > 1000);
}
