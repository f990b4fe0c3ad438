//! The flags that fit a module to its use: its entry point, its constants, and how far it is trusted.

use spirl::{Bounds, Hardening, Options, Specialization};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Specialising")]
pub struct Selection {
    /// Keep only this entry point, and what it uses; NAME:MODEL where stages share a name
    #[arg(long = "entry", value_name = "NAME")]
    entry_point: Option<String>,
    /// Make a specialisation constant plain and fold it; ID is its number or its name
    #[arg(long = "spec", value_name = "ID=VALUE", value_parser = setting)]
    constants: Vec<(String, String)>,
    /// Change the defaults of specialisation constants, as spirv-opt does
    #[arg(long, value_name = "\"ID:VALUE ...\"", value_parser = default_values)]
    set_spec_const_default_value: Vec<Defaults>,
    /// Make all specialisation constants plain, with their defaults, and fold them
    #[arg(long)]
    freeze_spec_const: bool,
}

#[derive(Clone)]
pub struct Defaults(Vec<(String, String)>);

impl Defaults {
    pub fn added_to(&self, specialization: Specialization) -> Specialization {
        self.0.iter().fold(specialization, |all, (key, value)| all.default_value(key, value))
    }
}

fn pair(text: &str, separator: char) -> Option<(String, String)> {
    let (key, value) = text.split_once(separator)?;
    (!key.is_empty() && !value.is_empty()).then(|| (key.into(), value.into()))
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    pair(text, '=').ok_or("write the constant's id or name, `=`, and its value, as in 0=64")
}

pub fn default_values(text: &str) -> Result<Defaults, &'static str> {
    let pairs: Option<_> = text.split_whitespace().map(|one| pair(one, ':')).collect();
    pairs.map(Defaults).ok_or("write pairs such as \"0:64 1:true\"")
}

impl Selection {
    pub fn apply(&self, options: Options) -> Options {
        let specialization = Specialization::new().freeze(self.freeze_spec_const);
        let specialization =
            self.set_spec_const_default_value.iter().fold(specialization, |all, it| it.added_to(all));
        let specialization =
            self.constants.iter().fold(specialization, |all, (key, value)| all.set(key, value));
        self.entry_point.iter().fold(options.specialize(specialization), Options::entry)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Legalising and hardening")]
pub struct Safety {
    /// Give a meaning to undefined behaviour
    #[arg(long, value_name = "WHAT,...", value_delimiter = ',')]
    harden: Vec<Check>,
    /// End each run of a loop after N iterations
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    loop_limit: Option<u32>,
    /// Mark descriptors that may differ between invocations NonUniform, in SPIR-V input too
    #[arg(long)]
    infer_non_uniform: bool,
    /// Put NonUniform on a descriptor's index as well as on the descriptor
    #[arg(long)]
    non_uniform_indices: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Check {
    /// All of these, with `skip`
    All,
    /// An index out of bounds goes to the last element
    Clamp,
    /// An access out of bounds is skipped, and reads zero
    Skip,
    /// Integer division, shifts and conversions from floats always have a result
    Arithmetic,
    /// So have sqrt, log, pow and their kin
    FloatFunctions,
    /// Local and Private variables start as zero
    ZeroLocals,
    /// Workgroup memory starts as zero
    ZeroWorkgroup,
    /// Every loop ends
    Loops,
}

impl Safety {
    pub fn apply(&self, options: Options) -> Options {
        let start = if self.harden.contains(&Check::All) { Hardening::all() } else { Hardening::new() };
        let hardening = self.harden.iter().fold(start, |hardening, check| match check {
            Check::All => hardening,
            Check::Clamp => hardening.bounds(Bounds::Clamp),
            Check::Skip => hardening.bounds(Bounds::Skip),
            Check::Arithmetic => hardening.arithmetic(true),
            Check::FloatFunctions => hardening.float_functions(true),
            Check::ZeroLocals => hardening.zero_locals(true),
            Check::ZeroWorkgroup => hardening.zero_workgroup(true),
            Check::Loops => hardening.loop_limit(Hardening::LOOP_LIMIT),
        });
        options
            .harden(self.loop_limit.into_iter().fold(hardening, Hardening::loop_limit))
            .infer_non_uniform(self.infer_non_uniform)
            .non_uniform_indices(self.non_uniform_indices)
    }
}
