//! Memory without types, from the builder and from OpenCL C, on the interpreter and on Vulkan.

mod builder;
mod extension;
mod functions;
mod kernels;
mod precision;
mod random;

use spirl::run::{Device, Kernel};
use spirl::{Env, Level, Module, Options, Target, compile};
use std::sync::OnceLock;

const ENV: Env = Env::VULKAN_1_2;

/// The interpreter, and then a Vulkan device if there is one.
fn devices() -> &'static [Device] {
    static DEVICES: OnceLock<Vec<Device>> = OnceLock::new();
    let skip = |error: spirl::Error| spirl_testkit::skip(&format!("runs on Vulkan: {}", error.message()));
    DEVICES
        .get_or_init(|| [Device::interpreter()].into_iter().chain(Device::vulkan().map_err(skip)).collect())
}

fn compiled(module: &Module, target: Target, level: Level) -> Vec<u32> {
    let options = Options::new().target(target).level(level).verify_each(true);
    compile(&mut module.clone(), &options)
        .unwrap_or_else(|error| panic!("{error}\n{}", spirl::text::print(module)))
}

/// The module as it is given, and compiled at two levels to valid SPIR-V.
fn versions(module: &Module) -> Vec<Kernel> {
    let at = |level| {
        let words = compiled(module, Target::new(ENV), level);
        spirl_testkit::validate(&words, ENV.name());
        Kernel::from_words(&words).unwrap()
    };
    vec![Kernel::new(module).unwrap(), at(Level::None), at(Level::Speed)]
}

fn refusal(mut module: Module) -> spirl::Error {
    let error = compile(&mut module, &Options::new().target_env(ENV)).unwrap_err();
    assert_eq!(error.kind(), spirl::ErrorKind::Unsupported, "{error}");
    error
}
