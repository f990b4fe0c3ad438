//! Buffers that stay on a device, and many dispatches in one submission.

use crate::*;
use spirl_run::{Key, NumberType};

fn devices() -> impl Iterator<Item = Device> {
    [Device::interpreter()].into_iter().chain(vulkan().cloned())
}

/// `data[i] = source[3 - i] * @factor + 1`
fn step() -> Kernel {
    let items = "var @source: ptr<StorageBuffer, $Data> [DescriptorSet(1), Binding(2)]
        spec @factor: u32 [SpecId(0)] = 2";
    let body = "%mirror = isub 3, %i; %p = access_chain @source, 0, %mirror; %x = load %p
        %scaled = imul %x, @factor; %y = iadd %scaled, 1; store %own, %y";
    kernel(1, items, body)
}

#[test]
fn each_dispatch_sees_what_those_before_it_wrote() {
    for device in devices() {
        let (a, b) = (device.upload(&[1u32, 2, 3, 4]).unwrap(), device.zeros::<u32>(4).unwrap());
        let loaded = device.load(&step()).unwrap();
        let launch = |from, to| Launch::new([4, 1, 1]).resident("source", from).resident("data", to);
        let there = loaded.bind(&launch(&a, &b)).unwrap();
        let back = loaded.bind(&launch(&b, &a).specialize("factor", 10)).unwrap();
        // A dispatch keeps all that it needs.
        drop((loaded, b));
        let output = device.submit([&there, &back, &there, &back]).unwrap();
        assert_eq!(a.read::<u32>().unwrap(), [631, 1031, 1431, 1831], "{device}");
        assert!(output.buffers().is_empty() && !output.time().is_zero());

        a.write(&[0u32; 4]).unwrap();
        device.submit([&there]).unwrap();
        assert_eq!(there.into_buffers().unwrap()[1].to_vec::<u32>().unwrap(), [1; 4]);
        device.submit([]).unwrap();
    }
}

#[test]
fn one_buffer_may_be_bound_twice() {
    let items = "var @twin: ptr<StorageBuffer, $Data> [DescriptorSet(0), Binding(1), NonWritable]";
    let in_place =
        kernel(4, items, "%p = access_chain @twin, 0, %i; %x = load %p; %y = imul %x, %x; store %own, %y");
    for device in devices().chain([Interpreter::new().sanitize(true).into()]) {
        let data = device.upload(&[1u32, 2, 3, 4]).unwrap();
        let launch = Launch::new([1, 1, 1]).resident("twin", &data).resident("data", &data);
        let output = device.run(&in_place, &launch).unwrap();
        assert!(output.reports().is_empty(), "{}", output.reports()[0]);
        assert_eq!(
            [output.read::<u32>("twin").unwrap(), data.read().unwrap()],
            [[1, 4, 9, 16]; 2],
            "{device}"
        );
    }
}

#[test]
fn a_loaded_kernel_takes_arrays_of_any_number_of_buffers() {
    let items = "var @all: ptr<StorageBuffer, array<$Data>> [DescriptorSet(0), Binding(1)]";
    let gather = kernel(1, items, "%p = access_chain @all, %i, 0, 0; %x = load %p; store %own, %x");
    for device in devices() {
        let loaded = device.load(&gather).unwrap();
        for count in [1, 3, 2] {
            let add = |launch: Launch, at| launch.buffer(Key::from("all").element(at), &[at + 7]);
            let dispatch = loaded.bind(&(0..count).fold(zeros(count, count as usize), add)).unwrap();
            device.submit([&dispatch]).unwrap();
            assert_eq!(
                dispatch.into_buffers().unwrap()[0].to_vec::<u32>().unwrap(),
                Vec::from_iter(7..7 + count)
            );
        }
    }
}

#[test]
fn buffers_of_any_size_come_back_whole() {
    for device in devices() {
        // The last is copied in pieces.
        for size in [1, 7, (16 << 20) + 5] {
            let data = (0..=250).collect::<Vec<u8>>().repeat(size / 251 + 1);
            assert!(device.upload(&data[..size]).unwrap().read::<u8>().unwrap() == data[..size], "{device}");
        }
        assert_eq!(device.zeros::<u8>(7).unwrap().read::<u8>().unwrap(), [0; 7]);
    }
}

#[test]
fn threads_share_a_device_and_a_buffer() {
    let count = kernel(1, "", "%x = load %own; %y = iadd %x, 1; store %own, %y");
    for device in devices() {
        let (loaded, data) = (device.load(&count).unwrap(), device.zeros::<u32>(1).unwrap());
        let work = || {
            let dispatch = loaded.bind(&Launch::new([1, 1, 1]).resident("data", &data)).unwrap();
            (0..25).for_each(|_| drop(device.submit([&dispatch; 2]).unwrap()));
        };
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(work))));
        assert_eq!(data.read::<u32>().unwrap(), [200]);
    }
}

#[test]
fn mistakes_are_refused() {
    #[track_caller]
    fn refused<T: std::fmt::Debug>(outcome: Result<T, spirl_ir::Error>, kind: ErrorKind, what: &str) {
        let error = outcome.unwrap_err();
        assert!(error.kind() == kind && error.message().contains(what), "{error}");
    }
    let (misuse, nothing) = (ErrorKind::Misuse, kernel(1, "", "store %own, 1"));
    let with = |buffer: &_| Launch::new([1, 1, 1]).resident("data", buffer);
    for device in devices() {
        let floats = device.upload(&[1f32, 2.0]).unwrap();
        refused(device.zeros::<u32>(0), misuse, "empty");
        refused(device.zeros::<u32>(usize::MAX / 2), ErrorKind::Limit, "room");
        refused(device.zeros::<u32>(1 << 50), ErrorKind::Limit, "4503599627370496");
        refused(floats.write(&[1f32]), misuse, "4 bytes are given for a buffer of 8");
        refused(floats.read::<f64>(), misuse, "holds f32, not f64");
        refused(device.run(&nothing, &with(&floats)), misuse, "holds u32, not f32");
    }
    let Some(device) = vulkan() else { return };
    let data = device.zeros::<u32>(1).unwrap();
    let dispatch = device.load(&nothing).unwrap().bind(&with(&data)).unwrap();
    for other in [Device::interpreter(), Device::vulkan().unwrap()] {
        refused(other.run(&nothing, &with(&data)), misuse, "another device");
        refused(other.submit([&dispatch]), misuse, "another device");
    }
    let size = device.subgroup_size();
    device.with_subgroup_size(size).unwrap().submit([&dispatch]).unwrap();
    refused(device.with_subgroup_size(3), ErrorKind::Unsupported, "no subgroups of 3");
}

#[test]
fn a_buffer_passed_by_address_must_hold_what_the_pointer_does() {
    let items = "model PhysicalStorageBuffer64, GLSL450
        struct $Pair { u32 offset 0, u32 offset 4 }
        struct $Push [Block] { pair: ptr<PhysicalStorageBuffer, $Pair> offset 0 }
        var @push: ptr<PushConstant, $Push>";
    let body =
        "%p = access_chain @push, 0; %pair = load %p; %q = access_chain %pair, 1; store %q, 5, Aligned(4)";
    for device in devices() {
        let run = |buffer: &_| device.run(&kernel(1, items, body), &zeros(1, 1).resident("pair", buffer));
        let [short, whole] = [1, 2].map(|length| device.zeros::<u32>(length).unwrap());
        assert_eq!(
            run(&short).unwrap_err().message(),
            "buffer `pair`: it has 4 bytes, and the kernel needs at least 8"
        );
        run(&whole).unwrap();
        assert_eq!(whole.read::<u32>().unwrap(), [0, 5]);
        // The same buffer may have a binding too.
        let both = device.zeros::<u32>(2).unwrap();
        let launch = Launch::new([1, 1, 1]).resident("pair", &both).resident("data", &both);
        device.run(&kernel(1, items, &format!("{body}; store %own, 4")), &launch).unwrap();
        assert_eq!(both.read::<u32>().unwrap(), [4, 5]);
    }
}

#[test]
fn packed_numbers_keep_their_bits_and_are_rounded_once() {
    let items = "struct $Floats [Block] { array<f32, stride 8> offset 0 }
        var @floats: ptr<StorageBuffer, $Floats> [DescriptorSet(0), Binding(1)]";
    let through = |ty, bytes: &[u8]| {
        let launch = Launch::new([1, 1, 1]).packed("floats", ty, bytes.to_vec());
        Device::interpreter().run(&kernel(1, items, ""), &launch.zeros("data", 1)).unwrap().buffers()[0]
            .packed()
            .unwrap()
    };
    let signalling = [0x7f80_0001u32, 0xffa0_0000].map(u32::to_le_bytes).concat();
    assert_eq!(through(NumberType::F32, &signalling), signalling);
    // Just above the half way between two floats, by less than an f64 can tell.
    let (integer, nearest) = ((1u64 << 63) + (1 << 39) + 1, ((1u64 << 63) + (1 << 40)) as f32);
    assert_eq!(through(NumberType::U64, &integer.to_le_bytes()), nearest.to_le_bytes());
}

#[test]
fn a_kernel_gets_each_size_of_subgroup_that_the_device_can_promise() {
    let items = "target vulkan1.3; var @size: ptr<Input, u32> [BuiltIn(SubgroupSize)]";
    let sizes =
        kernel(128, items, "%x = load @size; %n = subgroup_iadd Subgroup, Reduce, %x; store %own, %n");
    for device in devices() {
        assert!(device.subgroup_sizes().contains(&device.subgroup_size()));
        for size in device.subgroup_sizes() {
            let output = device.with_subgroup_size(size).unwrap().run(&sizes, &zeros(1, 128)).unwrap();
            assert_eq!(output.read::<u32>("data").unwrap(), [size * size; 128], "{device}");
        }
    }
}
