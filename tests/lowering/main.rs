//! Marks, legalising pointers, uniformity, hardening, specialising, linking and reflection.

mod emulation;
mod front_ends;
mod hardening;
mod hlsl;
mod host;
mod layers;
mod linking;
mod marks;
mod pointers;
mod reflection;
mod stages;
mod uniformity;

use spirl::{Error, Level, Module, Options};
use spirl_run::{Device, Interpreter, Kernel, Launch, Output};
use std::sync::OnceLock;

/// A kernel of `invocations` in one workgroup, with buffers `@a` and `@b` of `u32`. Its code has `%id`.
fn source(invocations: u32, items: &str, code: &str) -> String {
    format!(
        "spirl 1
        target vulkan1.2
        entry GLCompute @main
        struct $Words [Block] {{ words: array<u32, stride 4> offset 0 }}
        var @a: ptr<StorageBuffer, $Words> [DescriptorSet(0), Binding(0)]
        var @b: ptr<StorageBuffer, $Words> [DescriptorSet(0), Binding(1)]
        var @id: ptr<Input, u32> [BuiltIn(LocalInvocationIndex)]
        {items}
        func @main() mode LocalSize({invocations}, 1, 1) {{
          %id = load @id
          {code}
          return
        }}"
    )
}

#[track_caller]
fn parse(text: &str) -> Module {
    spirl::text::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

#[track_caller]
fn kernel(invocations: u32, items: &str, code: &str) -> Module {
    parse(&source(invocations, items, code))
}

/// The module as it was emitted, and its words, which are valid.
#[track_caller]
fn compiled(module: &Module, options: &Options) -> (Module, Vec<u32>) {
    let mut module = module.clone();
    let words = spirl::compile(&mut module, &options.clone().verify_each(true)).unwrap();
    spirl_testkit::validate(&words, module.env.name());
    (module, words)
}

#[track_caller]
fn refusal(module: &Module, options: &Options) -> Error {
    spirl::compile(&mut module.clone(), options).expect_err("it must be refused")
}

fn launch(a: &[u32], b: &[u32]) -> Launch {
    Launch::new([1, 1, 1]).buffer(0, a).buffer(1, b).allow_unknown(true)
}

fn sanitized(words: &[u32], launch: &Launch) -> Output {
    Device::from(Interpreter::new().sanitize(true)).run(&Kernel::from_words(words).unwrap(), launch).unwrap()
}

/// What a kernel leaves in `@a` and `@b`: the same at each level and on each device, with a silent sanitiser.
#[track_caller]
fn results(module: &Module, options: &Options, a: &[u32], b: &[u32]) -> [Vec<u32>; 2] {
    static DRIVER: OnceLock<Option<Device>> = OnceLock::new();
    let driver =
        DRIVER.get_or_init(|| Device::vulkan().map_err(|_| spirl_testkit::skip("runs on Vulkan")).ok());
    let mut all = Vec::new();
    for level in [Level::None, Level::Speed] {
        let (_, words) = compiled(module, &options.clone().level(level));
        let output = sanitized(&words, &launch(a, b));
        assert!(output.reports().is_empty(), "{}", output.reports()[0]);
        let on_driver =
            driver.iter().map(|it| it.run(&Kernel::from_words(&words).unwrap(), &launch(a, b)).unwrap());
        all.extend(
            on_driver
                .chain([output])
                .map(|output| [0, 1].map(|binding| output.read::<u32>(binding).unwrap())),
        );
    }
    assert!(all.iter().all(|one| *one == all[0]), "{all:?}");
    all.swap_remove(0)
}

fn count(module: &Module, needle: &str) -> usize {
    spirl::text::print(module).matches(needle).count()
}
