//! Kernels with known results, on the interpreter and on Vulkan.

mod calls;
mod comparison;
mod control;
mod features;
mod images;
mod launches;
mod layers;
mod marks;
mod memory;
mod resident;
mod sanitizer;
mod subgroups;

use spirl_ir::{ErrorKind, Module};
use spirl_run::{Device, Interpreter, Kernel, Launch, Output};
use std::sync::OnceLock;

fn parse(text: &str) -> Module {
    spirl::text::parse(text).unwrap_or_else(|error| panic!("{error}"))
}

/// A kernel with workgroups of `size`. Its body has its global id in `%i`, and `%own` points to that
/// element of `@data`, a buffer of `u32`.
fn kernel(size: u32, items: &str, body: &str) -> Kernel {
    let text = format!(
        "spirl 1
        struct $Data [Block] {{ words: array<u32, stride 4> offset 0 }}
        var @data: ptr<StorageBuffer, $Data> [DescriptorSet(0), Binding(0)]
        var @id: ptr<Input, vec3<u32>> [BuiltIn(GlobalInvocationId)]
        {items}
        entry GLCompute @main
        func @main() mode LocalSize({size}, 1, 1) {{
          %ids = load @id
          %i = extract %ids, 0
          %own = access_chain @data, 0, %i
          {body}
        }}"
    );
    Kernel::new(&parse(&text)).unwrap_or_else(|error| panic!("{error}"))
}

fn zeros(groups: u32, length: usize) -> Launch {
    Launch::new([groups, 1, 1]).zeros("data", length)
}

fn vulkan() -> Option<&'static Device> {
    static DEVICE: OnceLock<Result<Device, spirl_ir::Error>> = OnceLock::new();
    let skip = |error: &spirl_ir::Error| spirl_testkit::skip(&format!("runs on Vulkan: {}", error.message()));
    DEVICE.get_or_init(Device::vulkan).as_ref().map_err(skip).ok()
}

/// Runs a correct kernel on the interpreter, with and without the sanitiser, and on Vulkan.
/// `check` gets each output with the device's subgroup size.
#[track_caller]
fn on_all_devices(kernel: &Kernel, launch: &Launch, check: impl Fn(&Output, u32)) {
    for (size, sanitizes) in [(4, false), (8, true), (32, true), (64, false)] {
        println!("on the interpreter, with subgroups of {size}");
        let interpreter = Interpreter::new().subgroup_size(size).sanitize(sanitizes);
        let output = Device::from(interpreter).run(kernel, launch).unwrap();
        assert!(output.reports().is_empty(), "{}", output.reports()[0]);
        check(&output, size);
    }
    spirl_testkit::validate(kernel.words().unwrap(), "vulkan1.2");
    let Some(device) = vulkan() else { return };
    println!("on {device}");
    match device.run(kernel, launch) {
        Err(error) if error.kind() == ErrorKind::Unsupported => spirl_testkit::skip(error.message()),
        output => check(&output.unwrap(), device.subgroup_size()),
    }
}

/// Checks that each of the invocations of `groups` workgroups of `size` leaves `expected(i)` in its element.
#[track_caller]
fn computes([groups, size]: [u32; 2], items: &str, body: &str, expected: impl Fn(u32) -> u32) {
    let expected: Vec<_> = (0..groups * size).map(expected).collect();
    on_all_devices(&kernel(size, items, body), &zeros(groups, expected.len()), |output, _| {
        assert_eq!(output.read::<u32>("data").unwrap(), expected);
    });
}
