//! Runs each permutation that a compute shader can, on ordinary and edge values.
//!
//! Folding must agree with the interpreter bit for bit, and the device with it within Vulkan's precision.

use super::cases::{CASES, Input, ORDINARY, constant_bits, is_float, scalars, width};
use super::kernel;
use super::precision::{Operands, tolerance};
use crate::{ALL, batches, test_each};
use spirl::ir::{Context, OpKind, TypeKind};
use spirl::ops::{Effects, Evaluator, Outcome, Permutation, Scalar, Stages, fold_approximately};
use spirl::run::{Device, Interpreter, Kernel};
use spirl::{Env, ErrorKind, Module, Type, Value};
use std::collections::BTreeSet;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// One scalar of an operand.
pub enum Source {
    /// With its bits in each case.
    Input(Input, Vec<u64>),
    Constant(Type, f64),
}

/// A permutation with what it is run on.
pub struct Trial<'p> {
    pub permutation: &'p Permutation,
    pub operands: Vec<Vec<Source>>,
    /// A bit for each case that may be run, for an op whose behaviour can be undefined.
    pub defined: Option<u64>,
    kind: OpKind,
    types: Vec<Type>,
    result: Type,
    /// The scalars of the result, then of what its pointers point to afterwards.
    outputs: Vec<Type>,
    outcomes: [Outcome; CASES],
}

/// What needs images, inputs, or memory that the host fills is only validated. Cooperative loads and
/// stores carry all other cooperative matrices.
pub fn can_run(permutation: &&Permutation) -> bool {
    let needs_host =
        ["image", "Uniform", "PushConstant", "read>) ->", "Partitioned", "coop_load", "coop_store"];
    permutation.stages().intersects(Stages::COMPUTE)
        && !permutation.kind().unwrap().is_terminator()
        && !needs_host.iter().any(|word| permutation.description().contains(word))
}

#[test]
fn folding_the_interpreter_and_the_device_agree() {
    let device = Device::vulkan()
        .map_err(|error| spirl_testkit::skip(&format!("runs on Vulkan: {}", error.message())))
        .ok();
    let [folded, interpreted, on_device] = [const { AtomicUsize::new(0) }; 3];
    // A device may lack a feature, so a batch keeps to one set of them.
    let needs = |permutation: &Permutation| {
        let mut capabilities = permutation.capabilities().to_vec();
        capabilities.sort();
        let family = permutation
            .name()
            .starts_with("atomic")
            .then(|| permutation.description().split(',').next().map(str::to_owned));
        let types =
            permutation.description().split("coop<").skip(1).filter_map(|rest| rest.split('>').next());
        (capabilities, family, types.map(str::to_owned).collect::<BTreeSet<_>>())
    };
    let all = batches(ALL.iter().filter(can_run), 24, needs);
    // Nearly all the time goes to the driver's compiler, so a quick run gives it only some of the batches.
    let is_exhaustive = !cfg!(debug_assertions) || std::env::var_os("SPIRL_EXHAUSTIVE").is_some();
    let all: Vec<_> = all.into_iter().enumerate().collect();
    test_each(&all, |(number, batch)| {
        let cx = &mut Module::new(Env::VULKAN_1_3).cx;
        let trials: Vec<_> = batch.iter().map(|permutation| Trial::new(cx, permutation)).collect();
        let (module, launch) = kernel::build(&trials);
        let kernel = Kernel::new(&module).unwrap();
        let run = |device: &Device| device.run(&kernel, &launch)?.read::<u64>("outputs");
        let has_matrices = batch[0].description().contains("coop<");
        let subgroup_size = device.as_ref().filter(|_| !has_matrices).map_or(8, Device::subgroup_size);
        let expected = match run(&Interpreter::new().subgroup_size(subgroup_size).into()) {
            Ok(outputs) => outputs,
            Err(error) => {
                return vec![format!("the interpreter fails on the batch of {}: {error}", batch[0])];
            }
        };
        let suits = |device: &&Device| {
            (is_exhaustive || number % 5 == 0) && (!has_matrices || device.subgroup_size() == 8)
        };
        let found = match device.as_ref().filter(suits).map(run).transpose() {
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                println!("not run: the batch of {}: {}", batch[0], error.message());
                None
            }
            Err(error) => return vec![format!("the device fails on the batch of {}: {error}", batch[0])],
            Ok(found) => found,
        };
        let (mut start, mut complaints) = (0, Vec::new());
        for trial in &trials {
            let range = start..start + trial.output_count();
            start = range.end;
            let mut tally = |count: &AtomicUsize, compared: Result<usize, String>| match compared {
                Ok(cases) => _ = count.fetch_add(cases.min(1), Relaxed),
                Err(complaint) => complaints.push(format!("{}: {complaint}", trial.permutation)),
            };
            tally(&interpreted, Ok(1));
            tally(&folded, trial.compare_folding(cx, &expected[range.clone()]));
            // Mesa 26.2's lavapipe rounds some halves of 64 bits to the odd neighbour: 1.5 to 1.
            let is_driver_wrong = trial.permutation.name() == "round_even"
                && trial.permutation.description().contains("f64")
                && device.as_ref().is_some_and(|device| device.name().contains("llvmpipe"));
            if let Some(found) = found.as_ref().filter(|_| !is_driver_wrong) {
                tally(
                    &on_device,
                    trial.compare_device(&expected[range.clone()], &found[range], subgroup_size as usize),
                );
            }
        }
        complaints
    });
    let [folded, interpreted, on_device] = [folded, interpreted, on_device].map(AtomicUsize::into_inner);
    let (all, name) = (ALL.len(), device.as_ref().map_or("no device", Device::name));
    // The harness would hide `println!`.
    _ = writeln!(
        std::io::stderr(),
        "\nof {all} permutations, {interpreted} were interpreted, {folded} folded, and {on_device} ran on {name}"
    );
    if !is_exhaustive {
        _ = writeln!(std::io::stderr(), "the device gets all of them with --release or SPIRL_EXHAUSTIVE=1");
    }
    assert!(folded > 2000 && (device.is_none() || on_device > if is_exhaustive { 2000 } else { 400 }));
}

impl Source {
    fn scalar(&self, case: usize) -> (Type, u64) {
        match *self {
            Self::Input(input, ref bits) => (input.ty, bits[case]),
            Self::Constant(ty, value) => (ty, constant_bits(ty, value)),
        }
    }
}

impl<'p> Trial<'p> {
    pub fn new(cx: &mut Context, permutation: &'p Permutation) -> Self {
        let (kind, signature) = (permutation.kind().unwrap(), permutation.signature(cx));
        let types: Vec<_> = signature.parameters.iter().map(|parameter| parameter.ty).collect();
        let has_edges = kind != OpKind::CooperativeMatrixMulAddKHR;
        let sources = signature.parameters.iter().enumerate().map(|(operand, parameter)| {
            // Which invocation holds an element is the device's choice, so all must scale by one number.
            let is_shared_factor = kind == OpKind::MatrixTimesScalar
                && operand == 1
                && permutation.description().contains("coop<");
            let source = |(component, ty)| match parameter.test_value.or(is_shared_factor.then_some(3.0)) {
                Some(value) => Source::Constant(ty, value),
                None => {
                    let input = Input { ty, operand, component, has_edges };
                    Source::Input(input, input.bits())
                }
            };
            scalars(cx, parameter.ty).into_iter().enumerate().map(source).collect()
        });
        let operands: Vec<Vec<Source>> = sources.collect();
        let pointers = types.iter().filter(|&&ty| cx.as_pointer(ty).is_some());
        let outputs =
            [&signature.result].into_iter().chain(pointers).flat_map(|&ty| scalars(cx, ty)).collect();
        let mut outcomes = [Outcome::Exact; CASES];
        if let Some(evaluator) = Evaluator::new(cx, kind, &types, permutation.literals(), signature.result) {
            let lanes = |source: &Source| (0..CASES).map(|case| source.scalar(case).1).collect::<Vec<_>>();
            let bits: Vec<Vec<u64>> =
                operands.iter().map(|sources| sources.iter().flat_map(lanes).collect()).collect();
            let bits: Vec<_> = bits.iter().map(Vec::as_slice).collect();
            evaluator.run(&bits, &mut vec![0; evaluator.result_scalars() * CASES], &mut outcomes);
        }
        let mask = (0..CASES)
            .filter(|&case| outcomes[case] != Outcome::Undefined)
            .fold(0, |mask, case| mask | 1 << case);
        let defined = Some(mask).filter(|&mask| mask != u64::MAX && kind.effects() == Effects::GUARDED);
        Self { permutation, operands, defined, kind, types, result: signature.result, outputs, outcomes }
    }

    /// How many numbers it writes to the buffer of outputs.
    pub fn output_count(&self) -> usize {
        self.outputs.len() * CASES
    }

    /// Returns how many cases were folded. Every fourth is tried, to keep a debug build quick.
    fn compare_folding(&self, cx: &mut Context, expected: &[u64]) -> Result<usize, String> {
        let is_data =
            |&ty: &Type| !matches!(cx.type_kind(ty), TypeKind::Pointer { .. } | TypeKind::Generic { .. });
        if !self.types.iter().all(is_data) || !self.kind.has_evaluation() {
            return Ok(0);
        }
        let mut folded = 0;
        for case in (0..CASES).step_by(4) {
            let operand = |(&ty, sources): (&Type, &Vec<Source>)| {
                constant(cx, ty, &mut sources.iter().map(|source| source.scalar(case).1))
            };
            let operands: Vec<_> = self.types.iter().zip(&self.operands).map(operand).collect();
            let Some(value) =
                fold_approximately(cx, self.kind, &operands, self.permutation.literals(), self.result)
            else {
                continue;
            };
            let interpreted =
                constant(cx, self.result, &mut expected.iter().skip(case).step_by(CASES).copied());
            if self.outcomes[case] != Outcome::Exact || value != interpreted {
                return Err(format!("folding differs from the interpreter for {}", self.show(case)));
            }
            folded += 1;
        }
        if folded == 0 { Err("no case was folded".into()) } else { Ok(folded) }
    }

    /// Returns how many scalars were compared.
    pub fn compare_device(
        &self,
        expected: &[u64],
        found: &[u64],
        subgroup_size: usize,
    ) -> Result<usize, String> {
        let mut compared = 0;
        for case in (0..CASES).filter(|&case| self.is_pinned(case, subgroup_size)) {
            let read = |(ty, bits): (Type, u64)| is_float(ty).then(|| Scalar::new(bits, width(ty)).f());
            let floats = |sources: &Vec<Source>| {
                sources.iter().filter_map(|source| read(source.scalar(case))).collect()
            };
            let operands =
                Operands { floats: self.operands.iter().map(floats).collect(), is_ordinary: case < ORDINARY };
            for (index, &ty) in self.outputs.iter().enumerate() {
                let (expected, found) = (expected[index * CASES + case], found[index * CASES + case]);
                let (agrees, shown) = match read((ty, expected)).zip(read((ty, found))) {
                    Some((exact, given)) if self.computes_floats() => {
                        let bound = tolerance(self.kind, width(ty), &operands, index, exact);
                        let Some(bound) = bound.filter(|_| is_plain(ty, expected)) else { continue };
                        ((exact - given).abs() <= bound, (exact, given))
                    }
                    Some(shown) => (expected == found || !is_plain(ty, expected), shown),
                    None => (expected == found, (expected as f64, found as f64)),
                };
                if !agrees {
                    return Err(format!(
                        "scalar {index} is {} on the device, not {}, for {}",
                        shown.1,
                        shown.0,
                        self.show(case)
                    ));
                }
                compared += 1;
            }
        }
        if compared == 0 && !self.outputs.is_empty() {
            Err("no case could be compared".into())
        } else {
            Ok(compared.max(1))
        }
    }

    fn computes_floats(&self) -> bool {
        self.kind.is_float_math()
            || self.kind.combiner().is_some()
            || self.kind == OpKind::CooperativeMatrixMulAddKHR
    }

    /// Whether Vulkan says what a case gives. Without float controls it does not for infinities, NaNs and denormals.
    fn is_pinned(&self, case: usize, subgroup_size: usize) -> bool {
        let is_collective = self.kind.effects().intersects(Effects::CONVERGENT);
        let mut scalars = self.operands.iter().flatten().map(|source| source.scalar(case));
        let has_floats = scalars.clone().any(|(ty, _)| is_float(ty));
        match self.kind {
            OpKind::GroupNonUniformShuffleUp => !case.is_multiple_of(subgroup_size),
            OpKind::GroupNonUniformShuffleDown => !(case + 1).is_multiple_of(subgroup_size),
            _ if is_collective && has_floats => case < ORDINARY && subgroup_size <= ORDINARY,
            // Vulkan leaves these undefined for negative operands.
            OpKind::SRem | OpKind::SMod if scalars.clone().any(|(ty, bits)| bits >> (width(ty) - 1) != 0) => {
                false
            }
            _ => {
                self.outcomes[case] == Outcome::Exact
                    && (!self.computes_floats() || scalars.all(|(ty, bits)| is_plain(ty, bits)))
            }
        }
    }

    fn show(&self, case: usize) -> String {
        let show = |(ty, bits)| {
            if is_float(ty) { Scalar::new(bits, width(ty)).f().to_string() } else { bits.to_string() }
        };
        let operand = |sources: &Vec<Source>| {
            sources.iter().map(|it| show(it.scalar(case))).collect::<Vec<_>>().join(" ")
        };
        format!("case {case}: ({})", self.operands.iter().map(operand).collect::<Vec<_>>().join(", "))
    }
}

/// Whether a scalar is an integer, a zero or a normal float.
fn is_plain(ty: Type, bits: u64) -> bool {
    let scalar = Scalar::new(bits, width(ty));
    !is_float(ty) || scalar.is_normal() || scalar.f() == 0.0
}

fn constant(cx: &mut Context, ty: Type, bits: &mut dyn Iterator<Item = u64>) -> Value {
    let Some(count) = cx.part_count(ty) else { return cx.scalar(ty, bits.next().unwrap()) };
    let parts: Vec<_> =
        (0..count).map(|index| constant(cx, cx.part_type(ty, index).unwrap(), bits)).collect();
    cx.composite(ty, &parts)
}
