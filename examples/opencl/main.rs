//! An OpenCL C kernel on a Vulkan device. `scripts/opencl-kernels` has made SPIR-V of `dequantize.cl`.
//!
//!     cargo run --release --example opencl [DEVICE]

#[path = "../support/mod.rs"]
mod support;

use spirl::run::Launch;
use spirl::{Env, Error, Module, Target};
use std::process::ExitCode;

fn kernel() -> Result<Module, Error> {
    let mut module = spirl::read(&spirl::assemble(include_str!("dequantize.spvasm"))?)?;
    module.retarget(Target::new(Env::VULKAN_1_2));
    Ok(module)
}

fn main() -> ExitCode {
    let (count, gain) = (1000u32, 0.5f32);
    let blocks: Vec<u8> = (0..6 * count).map(|index| (index * 37 % 251) as u8).collect();
    let unpack = |block: &[u8]| {
        let scale = f32::from(i16::from_le_bytes([block[0], block[1]]));
        let weight =
            |lane: usize| (f32::from(block[2 + lane / 2] >> (lane % 2 * 4) & 15) - 8.0) * scale * gain;
        std::array::from_fn::<_, 8, _>(weight)
    };
    let expected: Vec<f32> = blocks.chunks(6).flat_map(unpack).collect();
    let launch = Launch::new([count, 1, 1]).buffer("blocks", &blocks).zeros("weights", expected.len());
    support::demonstrate(kernel, &launch.push("gain", gain), "weights", &expected)
}
