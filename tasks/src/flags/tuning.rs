//! The flags that adjust a level's passes, with the spellings of `spirv-opt`.

use spirl::Host;
use spirl::pass::{Pass, Pipeline};

#[derive(clap::Args)]
#[command(next_help_heading = "Adjusting a level")]
pub struct Tuning {
    /// Leave a pass out of what -O or -Os runs
    #[arg(long, value_name = "NAME", value_parser = Pass::named)]
    skip_pass: Vec<Pass>,
    /// Drop the bindings, inputs and specialisation constants that are not used
    #[arg(long)]
    drop_unused: bool,
    /// Take images and buffers out of variables, structs and calls, and drop the bindings left unused
    #[arg(long)]
    legalize_hlsl: bool,
    /// Keep unused bindings, even with --drop-unused or --legalize-hlsl
    #[arg(long)]
    preserve_bindings: bool,
    /// Keep unused inputs, even with --drop-unused
    #[arg(long)]
    preserve_interface: bool,
    /// Keep unused specialisation constants, even with --drop-unused
    #[arg(long)]
    preserve_spec_constants: bool,
}

impl Tuning {
    /// The user's own passes, and then those that may optimise, which must follow all that comes before a level.
    pub fn before_level(&self, own: Pipeline) -> Pipeline {
        if self.legalize_hlsl {
            own.push(named("legalize-offsets"))
                .then(Host::new().split_descriptor_structs().flatten_descriptor_arrays().pipeline())
        } else {
            own
        }
    }

    pub fn apply(&self, mut pipeline: Pipeline) -> Pipeline {
        if self.legalize_hlsl {
            // Such input is not valid until the optimiser has run.
            pipeline = pipeline.skip(&named("check-input")).push(named("legalize-pointers"));
            // glslang declares counters for buffers that it passes, which are not valid and never used.
            pipeline = if self.preserve_bindings { pipeline } else { pipeline.push(named("dead-bindings")) };
        }
        let kinds = [
            (self.preserve_bindings, "dead-bindings"),
            (self.preserve_interface, "dead-inputs"),
            (self.preserve_spec_constants, "dead-spec-constants"),
        ];
        let dropped = kinds.into_iter().filter(|&(is_preserved, _)| self.drop_unused && !is_preserved);
        let passes = dropped.map(|(_, name)| named(name));
        self.skip_pass.iter().fold(passes.fold(pipeline, Pipeline::push), Pipeline::skip)
    }
}

fn named(name: &str) -> Pass {
    Pass::named(name).expect("spirl has these passes")
}
