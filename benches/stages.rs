//! Each stage, each pass and whole pipelines on a [`Workload`], and one small kernel from the builder to words.
//!
//!     cargo bench -p spirl-benches --bench stages [-- FILTER]
//!
//! Throughput is in bytes of the workload's SPIR-V throughout, so that the figures can be set side by side.

use criterion::measurement::WallTime;
use criterion::{BatchSize, BenchmarkGroup, Criterion, Throughput};
use spirl::pass::{Pass, Pipeline, emit};
use spirl::{Assembler, Env, Hardening, Level, Module, Options, Specialization, Variants, text};
use spirl_benches::{Workload, compile, saxpy::saxpy};
use std::cell::LazyCell;
use std::hint::black_box;
use std::time::Duration;

type Group<'a> = BenchmarkGroup<'a, WallTime>;

const LEVELS: [(&str, Level); 3] = [("O0", Level::None), ("O", Level::Speed), ("Os", Level::Size)];

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    let workload = Workload::from_env();
    for (name, benches) in [
        ("stage", stages as fn(&mut Group, _)),
        ("pass", passes),
        ("pipeline", pipelines),
        ("variant", variants),
    ] {
        let mut group = criterion.benchmark_group(format!("{name}/{}", workload.name));
        group.throughput(Throughput::Bytes(workload.bytes()));
        benches(&mut group, &workload.binaries[..]);
    }
    latency(&mut criterion.benchmark_group("latency"));
    criterion.final_summary();
}

/// Times `work` on all the inputs, which are made only if the filter lets the benchmark run.
fn each<T, R>(group: &mut Group, name: &str, inputs: impl FnOnce() -> Vec<T>, work: impl Fn(&T) -> R) {
    let inputs = LazyCell::new(inputs);
    group.bench_function(name, |bencher| {
        let inputs = &*inputs;
        bencher.iter(|| inputs.iter().for_each(|input| _ = black_box(work(input))));
    });
}

/// Times a pipeline on copies of the modules. Making and freeing the copies is not timed.
fn on_copies(group: &mut Group, name: &str, modules: impl FnOnce() -> Vec<Module>, pipeline: &Pipeline) {
    let modules = LazyCell::new(modules);
    group.bench_function(name, |bencher| {
        let run = |copies: &mut Vec<Module>| copies.iter_mut().for_each(|copy| pipeline.run(copy).unwrap());
        bencher.iter_batched_ref(|| modules.clone(), run, BatchSize::PerIteration);
    });
}

/// The modules as `before` leaves them.
fn after(before: &Pipeline, binaries: &[Vec<u32>]) -> Vec<Module> {
    let prepare = |words: &Vec<u32>| {
        let mut module = spirl::read(words).unwrap();
        before.run(&mut module).unwrap();
        module
    };
    binaries.iter().map(prepare).collect()
}

fn stages(group: &mut Group, binaries: &[Vec<u32>]) {
    let (words, modules) = (|| binaries.to_vec(), || after(&Pipeline::new(), binaries));
    let (optimize, legalize) = (Pipeline::optimize(Level::Speed), Pipeline::legalize());
    each(group, "read", words, |words| spirl::read(words).unwrap());
    each(group, "verify", modules, |module| spirl::verify(module).unwrap());
    on_copies(group, "optimise", modules, &optimize);
    on_copies(group, "legalise", || after(&optimize, binaries), &legalize);
    each(group, "emit", || after(&legalize, binaries), |module| emit(module).unwrap());

    each(group, "print", modules, text::print);
    each(group, "parse", || modules().iter().map(text::print).collect(), |text| text::parse(text).unwrap());
    let disassemble = |words: &Vec<u32>| spirl::disassemble(words).unwrap();
    each(group, "disassemble", words, disassemble);
    let assembly = || binaries.iter().map(disassemble).collect();
    each(group, "assemble", assembly, |text| Assembler::new().assemble(text).unwrap());
}

/// A pass gets the modules as its first turn at `-O` or `-Os` does. One that neither level runs gets them as
/// they were read. A time includes the summaries of callees, which a pipeline's passes share.
fn passes(group: &mut Group, binaries: &[Vec<u32>]) {
    let levels = [Level::Speed, Level::Size].map(Pipeline::for_level);
    for name in Pipeline::pass_names() {
        let earlier = levels.iter().find_map(|level| {
            let turn = level.passes().iter().position(|pass| pass.name() == name)?;
            Some(level.passes()[..turn].iter().cloned().fold(Pipeline::new(), Pipeline::push))
        });
        let alone = Pipeline::new().push(Pass::named(name).unwrap());
        let modules = || taken_by(&alone, after(&earlier.unwrap_or_default(), binaries));
        on_copies(group, name, modules, &alone);
    }
}

/// Leaves out the modules that a pipeline refuses, and says so.
fn taken_by(pipeline: &Pipeline, mut modules: Vec<Module>) -> Vec<Module> {
    let all = modules.len();
    modules.retain(|module| pipeline.run(&mut module.clone()).is_ok());
    if modules.len() < all {
        eprintln!(
            "warning: {} of {all} modules are refused, so the throughput is overstated",
            all - modules.len()
        );
    }
    modules
}

fn pipelines(group: &mut Group, binaries: &[Vec<u32>]) {
    for (name, level) in LEVELS {
        let options = Options::new().level(level);
        each(group, name, || binaries.to_vec(), |words| compile(words, &options).unwrap());
    }
    // These two are the passes alone.
    let hardened = Pipeline::harden(Hardening::all());
    on_copies(group, "harden", || taken_by(&hardened, after(&Pipeline::new(), binaries)), &hardened);
    let for_opencl = || {
        let mut modules = after(&Pipeline::optimize(Level::Speed), binaries);
        modules.iter_mut().for_each(|module| module.retarget(Env::OPENCL_2_2.into()));
        taken_by(&Pipeline::legalize(), modules)
    };
    on_copies(group, "legalise for OpenCL", for_opencl, &Pipeline::legalize());
}

/// One variant of each module, with all its specialisation constants at their defaults.
fn variants(group: &mut Group, binaries: &[Vec<u32>]) {
    let (options, frozen) = (Options::new().level(Level::Speed), Specialization::new().freeze(true));
    let whole = options.clone().specialize(frozen.clone());
    // A default can be an array's length of zero.
    let taken = || binaries.iter().filter(|words| compile(words, &whole).is_ok());
    each(group, "from words", || taken().cloned().collect(), |words| compile(words, &whole).unwrap());
    let prepare = |words: &Vec<u32>| Variants::new(spirl::read(words).unwrap(), &options).unwrap();
    each(group, "prepared", || taken().map(prepare).collect(), |it| it.compile(&frozen).unwrap());
}

/// What a JIT waits for: building, verifying, the passes, emission and freeing.
fn latency(group: &mut Group) {
    group.sample_size(50);
    for (name, level) in LEVELS {
        let options = Options::new().level(level);
        group.bench_function(format!("saxpy/{name}"), |bencher| {
            bencher.iter(|| spirl::compile(&mut saxpy().unwrap(), &options).unwrap());
        });
    }
}
