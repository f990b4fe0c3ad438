//! `spirl val`, with the flags of spirv-val.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use spirl::validate::{Relaxation, UniversalLimits, Validator};
use spirl::{Env, Error, ErrorKind};

use crate::failure::Failure;
use crate::files::Source;

#[derive(clap::Args)]
pub struct Arguments {
    /// SPIR-V or its assembly; a folder for each .spv file under it; - for standard input
    #[arg(value_name = "IN", default_value = "-")]
    inputs: Vec<PathBuf>,
    /// Add the rules of an environment, such as vulkan1.2 or opencl1.2
    #[arg(long, value_name = "ENV", default_value = "spv1.6")]
    target_env: Env,
    /// How many inputs to work on at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Show no warnings
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten, next_help_heading = "Lifting rules")]
    relaxations: Relaxations,
    #[command(flatten, next_help_heading = "Limits")]
    limits: Limits,
}

macro_rules! relaxations {
    ($($flag:literal $field:ident $relaxation:ident $help:literal,)*) => {
        #[derive(clap::Args)]
        struct Relaxations {
            $(#[arg(long = $flag, help = $help)] $field: bool,)*
        }

        impl Relaxations {
            fn chosen(&self) -> impl Iterator<Item = Relaxation> {
                [$(self.$field.then_some(Relaxation::$relaxation)),*].into_iter().flatten()
            }
        }
    };
}

relaxations! {
    "relax-block-layout" relaxed BlockLayout "As with VK_KHR_relaxed_block_layout, which Vulkan has from 1.1",
    "uniform-buffer-standard-layout" standard UniformBufferStandardLayout "Lay uniform buffers out as storage buffers",
    "scalar-block-layout" scalar ScalarBlockLayout "Align the members of buffers only to their scalars",
    "workgroup-scalar-block-layout" workgroup WorkgroupScalarBlockLayout "The same for blocks in Workgroup",
    "skip-block-layout" skip SkipBlockLayout "Take any offsets and strides",
    "relax-logical-pointer" pointers LogicalPointer "Let variables hold, and functions return, logical pointers",
    "relax-struct-store" stores StructStore "Let a struct be stored as another of the same layout",
    "allow-localsizeid" size_ids LocalSizeId "Allow LocalSizeId before Vulkan 1.3",
    "allow-offset-texture-operand" offsets OffsetTextureOperand "Allow the image operand Offset outside gathers",
    "allow-vulkan-32-bit-bitwise" widths BitwiseWidths "Allow bit operations on any width in Vulkan",
    "before-hlsl-legalization" hlsl BeforeHlslLegalization "Allow what HLSL front ends write before legalisation",
}

macro_rules! limits {
    ($($flag:literal $field:ident $help:literal,)*) => {
        #[derive(clap::Args)]
        struct Limits {
            $(#[arg(long = $flag, value_name = "N", help = $help, default_value_t = UniversalLimits::default().$field)]
            $field: u32,)*
        }

        impl Limits {
            fn chosen(&self) -> UniversalLimits {
                let mut limits = UniversalLimits::default();
                $(limits.$field = self.$field;)*
                limits
            }
        }
    };
}

limits! {
    "max-struct-members" struct_members "Members of a struct",
    "max-struct-depth" struct_depth "Structs within each other",
    "max-local-variables" local_variables "Variables of a function",
    "max-global-variables" global_variables "Variables outside functions",
    "max-switch-branches" switch_branches "Cases of a switch",
    "max-function-args" function_args "Parameters of a function",
    "max-control-flow-nesting-depth" control_flow_nesting_depth "Constructs within each other",
    "max-access-chain-indexes" access_chain_indexes "Indices of an access chain",
    "max-id-bound" id_bound "The bound of ids",
}

/// What there is to say of one input.
#[derive(Default)]
struct Findings {
    warnings: Vec<Failure>,
    errors: Vec<Failure>,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let validator = Validator::new().env(arguments.target_env).limits(arguments.limits.chosen());
    let validator = arguments.relaxations.chosen().fold(validator, Validator::relax);
    let mut inputs = Vec::new();
    for input in arguments.inputs {
        collect(input, &mut inputs)?;
    }

    let judge = |input: &PathBuf| {
        judge(input, &validator)
            .unwrap_or_else(|failure| Findings { errors: vec![failure], ..Findings::default() })
    };
    let threads = arguments.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from);
    let pool = Some(threads.min(inputs.len())).filter(|&threads| threads > 1);
    let all: Vec<_> =
        match pool.and_then(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().ok()) {
            Some(pool) => pool.install(|| inputs.par_iter().map(judge).collect()),
            None => inputs.iter().map(judge).collect(),
        };

    let invalid = all.iter().filter(|findings| !findings.errors.is_empty()).count();
    let shown =
        |Findings { warnings, errors }| warnings.into_iter().filter(|_| !arguments.quiet).chain(errors);
    let mut failures: Vec<_> = all.into_iter().flat_map(shown).collect();
    // The caller shows the failure that ends the command.
    let last = match (invalid, inputs.len()) {
        (0, _) => None,
        (_, 1) => failures.pop(),
        (_, count) => {
            Some(Error::new(ErrorKind::Invalid, format!("{invalid} of {count} inputs are not valid")).into())
        }
    };
    failures.iter().for_each(Failure::report);
    last.map_or(Ok(()), Err)
}

fn judge(input: &Path, validator: &Validator) -> Result<Findings, Failure> {
    let source = Source::read(input)?;
    let report = source.input.validate(validator).map_err(|error| source.blame(error))?;
    let blame = |errors: &[Error]| errors.iter().map(|error| source.blame(error.clone())).collect::<Vec<_>>();
    let warnings = blame(report.warnings()).into_iter().map(Failure::into_warning).collect();
    Ok(Findings { warnings, errors: blame(report.errors()) })
}

/// Adds a file, or the binaries under a folder in order of their names. Links to folders are not followed.
fn collect(input: PathBuf, inputs: &mut Vec<PathBuf>) -> Result<(), Failure> {
    if !input.is_dir() {
        inputs.push(input);
        return Ok(());
    }
    let (first, mut folders) = (inputs.len(), vec![input]);
    while let Some(folder) = folders.pop() {
        let unreadable =
            |error| Error::new(ErrorKind::Io, format!("can't read {}: {error}", folder.display()));
        for entry in folder.read_dir().map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            if entry.file_type().map_err(unreadable)?.is_dir() {
                folders.push(entry.path());
            } else if entry.path().extension().is_some_and(|extension| extension == "spv") {
                inputs.push(entry.path());
            }
        }
    }
    inputs[first..].sort();
    Ok(())
}
