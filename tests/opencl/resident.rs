//! Buffers that stay on the device.

#[path = "../../examples/network.rs"]
#[expect(dead_code, reason = "the test takes the place of the program")]
mod network;

use super::opencl;
use spirl::run::Device;

#[test]
fn the_example_s_network_agrees_with_the_cpu() {
    for device in [&Device::interpreter()].into_iter().chain(opencl()) {
        assert!(network::difference(device).unwrap() < 1e-5, "{device}");
    }
}

#[test]
fn a_buffer_is_of_one_device_and_starts_as_zeros() {
    let Some(device) = opencl() else { return };
    let buffer = device.zeros::<f32>(32).unwrap();
    assert_eq!(buffer.read::<f32>().unwrap(), [0.0; 32]);
    let kernel = spirl::run::Kernel::new(&network::softmax().unwrap()).unwrap();
    let launch = spirl::run::Launch::new([1, 1, 1]).resident("x", &buffer).push("width", 1);
    assert!(!device.run(&kernel, &launch).unwrap().time().is_zero());
    assert_eq!(buffer.read::<f32>().unwrap(), [1.0; 32]);
    assert!(
        Device::opencl().unwrap().run(&kernel, &launch).unwrap_err().message().contains("another device")
    );
    assert_eq!(device.zeros::<f32>(1 << 50).unwrap_err().kind(), spirl::ErrorKind::Limit);
}
