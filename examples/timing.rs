//! Times the `matmul` example's kernel after `-O` and unoptimised, by the device's own clock.
//!
//!     cargo run --release --example timing [DEVICE]

#[expect(dead_code, reason = "only the kernel is wanted, not the program around it")]
#[path = "matmul.rs"]
mod matmul;

use spirl::run::{Device, Kernel, Launch};
use spirl::{Level, Options};
use std::error::Error;

const RUNS: usize = 15;

fn main() -> Result<(), Box<dyn Error>> {
    let device = std::env::args().nth(1).map_or_else(|| Ok(Device::best()), |name| Device::named(&name))?;
    let (size, sizes) = (device.subgroup_size(), device.subgroup_sizes());
    println!("{device}, {}, with subgroups of {size} out of {sizes:?}", device.target().env);
    let side: u32 = if device.is_gpu() { 1024 } else { 256 };
    let factor = device.upload(&Vec::from_iter((0..side * side).map(|at| (at % 13) as f32)))?;
    let launch = Launch::new([side / matmul::TILE, side / matmul::TILE, 1]).push_constants(&[side; 3]);
    let launch = launch.resident("a", &factor).resident("b", &factor);

    let mut sides = Vec::new();
    for (name, level) in [("unoptimised", Level::None), ("after -O", Level::Speed)] {
        let words = spirl::compile(&mut matmul::matmul()?, &Options::new().level(level))?;
        let product = device.zeros::<f32>((side * side) as usize)?;
        let dispatch =
            device.load(&Kernel::from_words(&words)?)?.bind(&launch.clone().resident("c", &product))?;
        sides.push((name, dispatch, product, Vec::new()));
    }
    // They take turns, since a GPU's clock rate drifts.
    for _ in 0..RUNS {
        for (_, dispatch, _, times) in &mut sides {
            times.push(device.submit([&*dispatch])?.time());
        }
    }
    for (name, .., times) in &mut sides {
        times.sort();
        let (time, flops) = (times[RUNS / 2], 2.0 * f64::from(side).powi(3));
        println!(
            "matmul of side {side}, {name}: {time:.2?}, {:.1} GFLOP/s",
            flops / time.as_secs_f64() / 1e9
        );
    }
    let is_same = sides[0].2.read::<f32>()? == sides[1].2.read::<f32>()?;
    if is_same { Ok(()) } else { Err("the two products differ".into()) }
}
