//! Legalisation for a target: versions, what devices lack, and what drivers get wrong.

mod apis;
mod capabilities;
mod declarations;
mod drivers;
mod memory;
mod narrowing;
mod samples;
mod validity;
mod versions;

use spirl::{Env, Error, Level, Module, Options, Target, text};
use spirl_run::{Device, Kernel};
use std::sync::OnceLock;

const VULKANS: [Env; 6] = [
    Env::VULKAN_1_0,
    Env::VULKAN_1_1,
    Env::VULKAN_1_1_SPV_1_4,
    Env::VULKAN_1_2,
    Env::VULKAN_1_3,
    Env::VULKAN_1_4,
];

fn vulkan() -> Option<&'static Device> {
    static DEVICE: OnceLock<Result<Device, Error>> = OnceLock::new();
    let skip = |error: &Error| spirl_testkit::skip(&format!("runs on Vulkan: {}", error.message()));
    DEVICE.get_or_init(Device::vulkan).as_ref().map_err(skip).ok()
}

/// A compute shader with these items and this body, and a buffer `@out` of `u32`.
fn shader(items: &str, body: &str) -> Module {
    let text = format!(
        "spirl 1
        {items}
        struct $Words [Block] {{ words: array<u32, stride 4> offset 0 }}
        var @out: ptr<StorageBuffer, $Words> [DescriptorSet(0), Binding(0)]
        entry GLCompute @main
        func @main() mode LocalSize(8, 2, 1) {{
          %first = access_chain @out, 0, 0
          %n = load %first
          {body}
          return
        }}"
    );
    text::parse(&text).unwrap_or_else(|error| panic!("{error}"))
}

fn words(module: &Module, target: impl Into<Target>) -> Result<Vec<u32>, Error> {
    let target = target.into();
    let words =
        spirl::compile(&mut module.clone(), &Options::new().target(target.clone()).verify_each(true))?;
    spirl_testkit::validate(&words, target.env.name());
    Ok(words)
}

/// The disassembly of a valid binary.
#[track_caller]
fn assembly(module: &Module, target: impl Into<Target>) -> String {
    spirl::disassemble(&words(module, target).unwrap()).unwrap()
}

/// The message of an error, which must have a place.
#[track_caller]
fn refusal(module: &Module, target: impl Into<Target>) -> String {
    let error = words(module, target).unwrap_err();
    assert!(error.place().is_some(), "{error}");
    error.message().to_owned()
}

/// Checks that a sample is valid in every version, and computes the same there.
fn check_everywhere(sample: &samples::Sample) {
    for (env, level) in VULKANS.into_iter().zip([Level::None, Level::Speed].repeat(3)) {
        let words = sample.compile(env, level);
        assert_eq!(words[1], env.version().0);
        sample.check(&Device::interpreter(), &Kernel::from_words(&words).unwrap());
    }
    for env in [Env::VULKAN_1_0, Env::VULKAN_1_2] {
        let Some(device) = vulkan() else { return };
        sample.check(device, &Kernel::from_words(&sample.compile(env, Level::None)).unwrap());
    }
}

#[test]
fn samples_compute_the_same_in_every_version() {
    samples::all().iter().for_each(check_everywhere);
}

#[test]
fn samples_compile_for_a_real_device() {
    let Some(device) = vulkan() else { return };
    let target = device.target();
    assert!(target.capabilities.is_some() && target.limits.push_constant_bytes >= Some(128));
    for sample in &samples::all()[..3] {
        sample.check(device, &Kernel::from_words(&words(&sample.module, target.clone()).unwrap()).unwrap());
    }
}
