//! The options of the validator, which are spirv-val's.

use spirl::Env;
use spirl::validate::{Relaxation, UniversalLimits, Validator};

use crate::{Failure, Source};

#[derive(clap::Args)]
pub struct ValidateFlags {
    /// Add the rules of an environment, such as vulkan1.2 or opencl1.2
    #[arg(long, value_name = "ENV", default_value = "spv1.6")]
    target_env: Env,
    #[command(flatten, next_help_heading = "Lifting rules")]
    relaxations: Relaxations,
    #[command(flatten, next_help_heading = "Limits")]
    limits: Limits,
}

impl ValidateFlags {
    /// The warnings, and then the errors. An input without errors is valid.
    pub fn validate(&self, source: &Source) -> Vec<Failure> {
        let validator = Validator::new().env(self.target_env).limits(self.limits.chosen());
        let report = match source.input.validate(&self.relaxations.chosen().fold(validator, Validator::relax))
        {
            Ok(report) => report,
            Err(error) => return vec![source.blame(error)],
        };
        let warnings = report.warnings().iter().map(|warning| source.blame(warning.clone()).into_warning());
        warnings.chain(report.errors().iter().map(|error| source.blame(error.clone()))).collect()
    }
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
