//! How long the examples' kernels run on a Vulkan device after our `-O`, and after spirv-opt's.
//!
//! Both start from the same binary, and only the dispatch is timed. `VK_DRIVER_FILES` chooses the driver.

use crate::contest::{Contest, Contests, Side};
use crate::spirv_opt::{self, Saved};
use spirl::run::{Device, Kernel, Launch};
use spirl::{Level, Module, Options};
use spirl_benches::{compile, matmul, saxpy};

// Large enough that the work hides a driver's start-up. A debug build would spend seconds making the data.
const SAXPY_GROUPS: u32 = if cfg!(debug_assertions) { 64 } else { 65_535 };
const MATMUL_SIDE: u32 = if cfg!(debug_assertions) { 32 } else { 256 };

pub fn compare(contests: &mut Contests) {
    if !spirv_opt::is_installed() {
        return contests.skip("running kernels, for want of spirv-opt");
    }
    let device = match Device::vulkan() {
        Ok(device) => device,
        Err(error) => return contests.skip(format!("running kernels: {}", error.message())),
    };
    let numbers = |count: u32| (0..count).map(|at| (at % 13) as f32).collect::<Vec<_>>();

    let x = numbers(SAXPY_GROUPS * saxpy::GROUP);
    let launch = Launch::new([SAXPY_GROUPS, 1, 1]).buffer("x", &x).buffer("y", &x).push("a", 2.5f32);
    race(contests, &device, "run saxpy", saxpy::saxpy().unwrap(), &launch, "y");

    let (factor, groups) = (numbers(MATMUL_SIDE * MATMUL_SIDE), MATMUL_SIDE / matmul::TILE);
    let launch = Launch::new([groups, groups, 1]).buffer("a", &factor).buffer("b", &factor);
    let launch = launch.zeros("c", factor.len()).push_constants(&[MATMUL_SIDE; 3]);
    race(contests, &device, "run matmul", matmul::matmul().unwrap(), &launch, "c");
}

fn race(
    contests: &mut Contests,
    device: &Device,
    work: &'static str,
    mut module: Module,
    launch: &Launch,
    result: &str,
) {
    let plain = spirl::compile(&mut module, &Options::new()).unwrap();
    let ours = compile(&plain, &Options::new().level(Level::Speed)).unwrap();
    let theirs = Saved::new("kernel", &plain).optimized().expect("spirv-opt takes the examples' kernels");
    let kernels = [ours, theirs].map(|words| Kernel::from_words(&words).unwrap());
    let results =
        kernels.each_ref().map(|kernel| device.run(kernel, launch).unwrap().read::<f32>(result).unwrap());
    assert!(results[0] == results[1], "the two sides must compute the same");

    let [ours, theirs] = kernels.each_ref().map(|kernel| dispatches(device, kernel, launch));
    contests.run(Contest::new(work, device.name(), "spirv-opt"), ours, theirs);
}

fn dispatches(device: &Device, kernel: &Kernel, launch: &Launch) -> impl Side {
    let dispatch = device.load(kernel).unwrap().bind(launch).unwrap();
    move |times| (0..times).map(|_| device.submit([&dispatch]).unwrap().time()).sum()
}
