//! The flags that change what the host binds and enables.

use spirl::Host;

#[derive(clap::Args)]
#[command(next_help_heading = "The host's side")]
pub struct HostFlags {
    /// Change what the host sees, in this order, after any --move
    #[arg(long, value_name = "WHAT,...", value_delimiter = ',')]
    host: Vec<Change>,
    /// Move a set (0=2) or one binding (0.1=2.0); all moves are made at once
    #[arg(long = "move", value_name = "FROM=TO", value_parser = one_move)]
    moves: Vec<Move>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Change {
    /// A variable for each element of an array of descriptors
    SplitDescriptors,
    /// One array for each array of arrays of descriptors
    FlattenDescriptorArrays,
    /// An image and a sampler for each combined image sampler
    SplitSamplers,
    /// Raise bindings until no entry point uses two variables at one
    ResolveBindings,
    /// Mark all float arithmetic RelaxedPrecision
    RelaxFloats,
    /// Do RelaxedPrecision arithmetic in 16 bits
    RelaxedToHalf,
    /// Drop HLSL's semantics, user types and links to counters
    StripReflection,
    /// Drop those, and all non-semantic instructions
    StripNonSemantic,
    /// Use the Vulkan memory model
    UpgradeMemoryModel,
}

#[derive(Clone, Copy)]
enum Move {
    Set(u32, u32),
    Binding((u32, u32), (u32, u32)),
}

fn one_move(text: &str) -> Result<Move, &'static str> {
    let numbers = |text: &str| text.split('.').map(|it| it.parse().ok()).collect::<Option<Vec<u32>>>();
    let sides = text.split_once('=').and_then(|(from, to)| numbers(from).zip(numbers(to)));
    match sides.as_ref().map(|(from, to)| (&from[..], &to[..])) {
        Some((&[from], &[to])) => Ok(Move::Set(from, to)),
        Some((&[set, binding], &[new_set, new_binding])) => {
            Ok(Move::Binding((set, binding), (new_set, new_binding)))
        }
        _ => Err("write SET=SET or SET.BINDING=SET.BINDING, as in 0.1=2.0"),
    }
}

impl HostFlags {
    pub fn to_host(&self) -> Host {
        let moved = self.moves.iter().fold(Host::new(), |host, &one| match one {
            Move::Set(from, to) => host.move_set(from, to),
            Move::Binding(from, to) => host.move_binding(from, to),
        });
        self.host.iter().fold(moved, |host, change| match change {
            Change::SplitDescriptors => host.split_descriptors(),
            Change::FlattenDescriptorArrays => host.flatten_descriptor_arrays(),
            Change::SplitSamplers => host.split_samplers(),
            Change::ResolveBindings => host.resolve_bindings(),
            Change::RelaxFloats => host.relax_floats(),
            Change::RelaxedToHalf => host.relaxed_to_half(),
            Change::StripReflection => host.strip_reflection(),
            Change::StripNonSemantic => host.strip_non_semantic(),
            Change::UpgradeMemoryModel => host.upgrade_memory_model(),
        })
    }
}
