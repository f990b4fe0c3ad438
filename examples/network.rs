//! A small neural network of three kernels, whose weights and activations stay on the device.
//!
//!     cargo run --release --example network [DEVICE]

use spirl::builder::{Access, Builder};
use spirl::run::{Device, DeviceBuffer, Kernel, Launch};
use spirl::{Env, Error, Level, Module, Options, Type};
use std::process::ExitCode;

pub const GROUP: u32 = 32;
/// How many inputs go through at once.
const BATCH: u32 = 32;
const WIDTHS: [u32; 3] = [48, 64, 10];

/// `y = x * weights + bias`. Each invocation computes one element of `y`.
fn dense() -> Result<Module, Error> {
    let b = Builder::new(Env::VULKAN_1_1);
    let [x, weights, bias] = ["x", "weights", "bias"].map(|name| b.buffer(name, Type::F32, Access::Read));
    let y = b.buffer("y", Type::F32, Access::Write);
    let push = b.push_constants([("inputs", Type::U32), ("outputs", Type::U32)]);
    b.compute("dense", GROUP, || {
        let (i, inputs, outputs) = (b.global_id(0), b.get(push, "inputs"), b.get(push, "outputs"));
        let row = b.div(i, outputs);
        let column = b.sub(i, b.mul(row, outputs));
        let sum = b.var(b.get(bias, column));
        b.for_range(0, inputs, |k| {
            let weight = b.get(weights, b.add(b.mul(k, outputs), column));
            b.store(sum, b.add(b.load(sum), b.mul(b.get(x, b.add(b.mul(row, inputs), k)), weight)));
        });
        b.set(y, i, b.load(sum));
    });
    b.finish()
}

fn relu() -> Result<Module, Error> {
    let b = Builder::new(Env::VULKAN_1_1);
    let x = b.buffer("x", Type::F32, Access::ReadWrite);
    b.compute("relu", GROUP, || b.set(x, b.global_id(0), b.max(b.get(x, b.global_id(0)), 0.0)));
    b.finish()
}

/// Each invocation turns one row of `x` into probabilities.
pub fn softmax() -> Result<Module, Error> {
    let b = Builder::new(Env::VULKAN_1_1);
    let x = b.buffer("x", Type::F32, Access::ReadWrite);
    let push = b.push_constants([("width", Type::U32)]);
    b.compute("softmax", GROUP, || {
        let start = b.mul(b.global_id(0), b.get(push, "width"));
        let end = b.add(start, b.get(push, "width"));
        let (largest, sum) = (b.var(b.get(x, start)), b.var(0.0));
        b.for_range(start, end, |i| b.store(largest, b.max(b.load(largest), b.get(x, i))));
        b.for_range(start, end, |i| {
            b.set(x, i, b.exp(b.sub(b.get(x, i), b.load(largest))));
            b.store(sum, b.add(b.load(sum), b.get(x, i)));
        });
        b.for_range(start, end, |i| b.set(x, i, b.div(b.get(x, i), b.load(sum))));
    });
    b.finish()
}

/// Stands for trained weights, and for inputs.
fn noise(count: u32, seed: u32) -> Vec<f32> {
    (0..count).map(|i| ((i + seed).wrapping_mul(2654435761) >> 24) as f32 / 256.0 - 0.5).collect()
}

/// The probabilities for three batches.
fn infer(device: &Device) -> Result<Vec<f32>, Error> {
    let options = Options::new().level(Level::Speed);
    let load = |mut module| device.load(&Kernel::from_words(&spirl::compile(&mut module, &options)?)?);
    let (dense, relu, softmax) = (load(dense()?)?, load(relu()?)?, load(softmax()?)?);
    let [input, hidden, output] = WIDTHS.map(|width| device.zeros::<f32>((BATCH * width) as usize));
    let (input, hidden, output) = (input?, hidden?, output?);

    let over = |invocations: u32| Launch::new([invocations / GROUP, 1, 1]);
    let layer = |x: &DeviceBuffer, y: &DeviceBuffer, inputs: u32, outputs: u32| {
        let launch =
            over(BATCH * outputs).resident("x", x).resident("y", y).push_constants(&[inputs, outputs]);
        // What a launch brings is copied once, when it is bound.
        dense.bind(&launch.buffer("weights", &noise(inputs * outputs, 1)).buffer("bias", &noise(outputs, 2)))
    };
    let steps = [
        layer(&input, &hidden, WIDTHS[0], WIDTHS[1])?,
        relu.bind(&over(BATCH * WIDTHS[1]).resident("x", &hidden))?,
        layer(&hidden, &output, WIDTHS[1], WIDTHS[2])?,
        softmax.bind(&over(BATCH).resident("x", &output).push("width", WIDTHS[2]))?,
    ];
    let mut probabilities = Vec::new();
    for batch in 0..3 {
        input.write(&noise(BATCH * WIDTHS[0], 1000 * batch))?;
        println!("batch {batch} took {:.1?} on {device}", device.submit(&steps)?.time());
        probabilities.extend(output.read::<f32>()?);
    }
    Ok(probabilities)
}

fn on_the_cpu() -> Vec<f32> {
    let layer = |x: &[f32], outputs: u32| -> Vec<f32> {
        let (weights, width) = (noise(x.len() as u32 * outputs, 1), outputs as usize);
        let dot = |column: usize| {
            x.iter().zip(weights[column..].iter().step_by(width)).map(|(x, w)| x * w).sum::<f32>()
        };
        noise(outputs, 2).iter().enumerate().map(|(column, bias)| bias + dot(column)).collect()
    };
    let inputs: Vec<_> = (0..3).flat_map(|batch| noise(BATCH * WIDTHS[0], 1000 * batch)).collect();
    let classify = |x: &[f32]| {
        let hidden: Vec<_> = layer(x, WIDTHS[1]).iter().map(|x| x.max(0.0)).collect();
        let scores: Vec<_> = layer(&hidden, WIDTHS[2]).iter().map(|x| x.exp()).collect();
        let sum: f32 = scores.iter().sum();
        scores.into_iter().map(move |score| score / sum)
    };
    inputs.chunks(WIDTHS[0] as usize).flat_map(classify).collect()
}

/// The largest difference between what a device and the CPU compute.
pub fn difference(device: &Device) -> Result<f32, Error> {
    let differences =
        infer(device)?.into_iter().zip(on_the_cpu()).map(|(found, expected)| (found - expected).abs());
    Ok(differences.max_by(f32::total_cmp).unwrap_or(f32::NAN))
}

fn main() -> ExitCode {
    let device = std::env::args().nth(1).map_or_else(|| Ok(Device::best()), |name| Device::named(&name));
    match device.and_then(|device| difference(&device)) {
        Ok(..1e-5) => {
            println!("all results agree with the CPU");
            return ExitCode::SUCCESS;
        }
        Ok(difference) => eprintln!("error: a result differs from the CPU's by {difference}"),
        Err(error) => eprintln!("error: {error}"),
    }
    ExitCode::FAILURE
}
