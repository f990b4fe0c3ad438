//! The long run. Exits with 1 if any program fails.

use clap::Parser;
use spirl::run::Device;
use spirl_random::{Campaign, Family, Feature, Program, Tally};
use std::process::ExitCode;

/// Checks that spirl keeps what random programs compute.
#[derive(Parser)]
struct Arguments {
    /// How many programs to check
    #[arg(default_value_t = 100_000)]
    count: u64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    from: u64,
    #[arg(long, value_enum, default_value = "mixed", default_value_if("opencl", "true", "plain"))]
    family: Family,
    /// Give each program some of these, in place of the usual ones
    #[arg(long, value_enum, value_delimiter = ',', num_args = 0.., default_values_t = Feature::USUAL.to_vec())]
    features: Vec<Feature>,
    /// Give one program in N every check, and the others only -O and -Os
    #[arg(long, value_name = "N", default_value_t = 1)]
    thorough_every: u64,
    /// Give the binaries of one program in N to spirv-val, or none for 0
    #[arg(long, value_name = "N", default_value_t = 25)]
    validate_every: u64,
    /// Run portable programs on the best Vulkan device too
    #[arg(long)]
    vulkan: bool,
    /// Run them on the best OpenCL device in its place, lowered to kernels
    #[arg(long, conflicts_with = "vulkan")]
    opencl: bool,
    /// Reduce and print the first N programs that fail
    #[arg(long, value_name = "N", default_value_t = 3)]
    reduce: u64,
    /// Print the programs, and check nothing
    #[arg(long)]
    print: bool,
}

fn main() -> Result<ExitCode, spirl::Error> {
    let Arguments {
        count,
        from,
        family,
        features,
        thorough_every,
        validate_every,
        vulkan,
        opencl,
        reduce,
        print,
    } = Arguments::parse();
    let seeds = from..from.saturating_add(count);
    if print {
        seeds.for_each(|seed| {
            println!("{}", spirl::text::print(&Program::with(family, seed, &features).module))
        });
        return Ok(ExitCode::SUCCESS);
    }
    let device = vulkan.then(Device::vulkan).or_else(|| opencl.then(Device::opencl)).transpose()?;
    let campaign =
        Campaign { family, features: &features, thorough_every, validate_every, device: device.as_ref() };
    let (mut tally, mut failures) = (Tally::default(), 0);
    for seed in seeds {
        if let Err(failure) = campaign.run(seed, &mut tally) {
            failures += 1;
            if failures <= reduce {
                println!("{:#}", campaign.reduce(*failure))
            } else {
                println!("{failure}\n")
            }
        }
    }
    println!("{tally}{failures} programs failed");
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
