//! Images, samplers and arrays of them, which only the interpreter binds. Results follow Vulkan's formulas.

use crate::*;
use spirl_run::{Fault, Image, Key, Sampler, Wrap};

const PICTURE: &str = "
    var @picture: ptr<UniformConstant, sampled_image<image<f32, 2D, sampled>>> [DescriptorSet(0), Binding(1)]";

fn storage(ty: &str) -> String {
    format!("var @canvas: ptr<UniformConstant, image<{ty}>> [DescriptorSet(0), Binding(1)]")
}

fn run(size: u32, items: &str, body: &str, launch: &Launch) -> Output {
    let device = Device::from(Interpreter::new().sanitize(true));
    device.run(&kernel(size, items, body), launch).unwrap_or_else(|error| panic!("{error}"))
}

fn faults(output: &Output) -> Vec<Fault> {
    output.reports().iter().map(|report| report.fault()).collect()
}

/// Channel `c` of the texel numbered `n` is `n + 100 * c`: in two rows of four, then a row of two, then one.
fn picture() -> Image {
    Image::new(&[4, 2], (0..11).flat_map(|texel| [0, 100, 200, 300].map(|base| base + texel))).levels(3)
}

/// The four floats that `op` reads from the picture, which is `%both` with its sampler and `%image` without.
#[track_caller]
fn read(sampler: Sampler, op: &str) -> Vec<f32> {
    let body = format!(
        "%both = load @picture
        %image = image_of %both
        %texel: vec4<f32> = {op}
        %channel = extract_dynamic %texel, %i
        %bits: u32 = bitcast %channel
        store %own, %bits"
    );
    let output = run(4, PICTURE, &body, &zeros(1, 4).image("picture", picture()).sampler("picture", sampler));
    assert_eq!(faults(&output), []);
    output.read::<u32>("data").unwrap().into_iter().map(f32::from_bits).collect()
}

#[track_caller]
fn sample(sampler: Sampler, [u, v]: [f32; 2], options: &str) -> f32 {
    read(sampler, &format!("image_sample_lod %both, vec2<f32>({u:?}, {v:?}), {options}"))[0]
}

#[test]
fn a_fetch_takes_a_level_and_an_offset() {
    let fetch = |rest| read(Sampler::nearest(), &format!("image_fetch %image, vec2<i32>(1, 0){rest}"));
    assert_eq!(fetch(""), [1.0, 101.0, 201.0, 301.0]);
    assert_eq!(fetch(", Lod(1)")[0], 9.0);
    assert_eq!(fetch(", Lod(0)|ConstOffset(vec2<i32>(-1, 1))")[0], 4.0);
}

#[test]
fn a_sampler_filters_within_and_between_levels() {
    let (nearest, linear) = (Sampler::nearest(), Sampler::linear());
    assert_eq!(sample(nearest, [0.6, 0.7], "Lod(0.0)"), 6.0);
    assert_eq!(sample(nearest, [0.6, 0.7], "Lod(0.5)"), 6.0);
    assert_eq!(sample(nearest, [0.6, 0.7], "Lod(0.75)"), 9.0);
    assert_eq!(sample(nearest, [0.6, 0.7], "Lod(9.0)"), 10.0);
    assert_eq!(sample(nearest, [0.6, 0.7], "Grad(vec2<f32>(0.5, 0.0), vec2<f32>(0.0, 0.5))"), 9.0);
    assert_eq!(sample(linear, [0.1875, 0.5], "Lod(0.0)"), 2.25);
    assert_eq!(sample(linear, [0.5, 0.5], "Lod(1.0)"), 8.5);
    assert_eq!(sample(linear, [0.5, 0.5], "Lod(0.25)"), 0.75 * 3.5 + 0.25 * 8.5);
}

#[test]
fn a_sampler_wraps_after_the_offset() {
    for (wrap, expected) in [
        (Wrap::Clamp, [7.0, 4.0]),
        (Wrap::Repeat, [5.0, 6.0]),
        (Wrap::Mirror, [6.0, 5.0]),
        (Wrap::Border, [0.0; 2]),
    ] {
        let at = |by| {
            sample(
                Sampler::nearest().wrap(wrap),
                [0.6, 0.7],
                &format!("Lod(0.0)|ConstOffset(vec2<i32>({by}, 0))"),
            )
        };
        assert_eq!([3, -4].map(at), expected, "{wrap:?}");
    }
}

#[test]
fn a_gather_goes_round_its_square() {
    let gather =
        |rest| read(Sampler::nearest(), &format!("image_gather %both, vec2<f32>(0.25, 0.5), 1{rest}"));
    assert_eq!(gather(""), [104.0, 105.0, 101.0, 100.0]);
    assert_eq!(gather(", Offset(vec2<i32>(2, 0))"), [106.0, 107.0, 103.0, 102.0]);
    let four = ", ConstOffsets(array<vec2<i32>, 4>(vec2<i32>(0, 0), vec2<i32>(1, 0), vec2<i32>(3, 1), vec2<i32>(0, 1)))";
    assert_eq!(gather(four), [100.0, 101.0, 107.0, 104.0]);
}

#[test]
fn sizes_halve_and_layers_do_not() {
    let items =
        "var @stack: ptr<UniformConstant, image<u32, 1D, arrayed, sampled>> [DescriptorSet(0), Binding(1)]";
    let body = "
        %image = load @stack
        %size: vec2<u32> = image_size_lod %image, %i
        %levels: u32 = image_levels %image
        %scaled = imul %size, vec2<u32>(100, 10)
        %width = extract %scaled, 0
        %layers = extract %scaled, 1
        %both = iadd %width, %layers
        %all = iadd %both, %levels
        store %own, %all";
    let launch = zeros(1, 3).image("stack", Image::new(&[5, 3], [0; 4 * 21]).levels(2));
    let output = run(2, items, body, &launch);
    assert_eq!((output.read::<u32>("data").unwrap(), faults(&output)), (vec![532, 232, 0], vec![]));
    assert_eq!(faults(&run(3, items, body, &launch)), [Fault::OutOfBounds]);
}

#[test]
fn a_format_keeps_what_it_can_and_fills_in_the_rest() {
    let body = "
        %image = load @canvas
        image_write %image, 1, vec4<f32>(0.3, 7.0, 9.0, 9.0)
        %texel: vec4<f32> = image_read %image, 1
        %packed = pack_unorm4x8 %texel
        store %own, %packed";
    let launch = zeros(1, 1).image("canvas", Image::new(&[2], [-1.0, 0.2, 0.0, 0.0]));
    let output = run(1, &storage("f32, 1D, storage, Rg8"), body, &launch);
    assert_eq!(output.read::<f32>("canvas").unwrap(), [0.0, 0.2, 77.0 / 255.0, 1.0]);
    assert_eq!(output.read::<u32>("data").unwrap(), [0xFF00_FF00 + 77]);
}

#[test]
fn atomics_share_a_texel() {
    let body = "
        %x = umod %i, 2
        %at: vec2<u32> = construct %x, 1
        %texel: ptr<Image, u32> = image_texel_pointer @canvas, %at, 0
        %old = atomic_iadd %texel, Device, None, %i";
    let launch = zeros(1, 6).image("canvas", Image::new(&[2, 2], [10, 20, 30, 40]));
    let output = run(6, &storage("u32, 2D, storage, R32ui"), body, &launch);
    assert_eq!((output.read::<u32>("canvas").unwrap(), faults(&output)), (vec![10, 20, 36, 49], vec![]));
}

#[test]
fn the_sanitiser_watches_texels() {
    let found = |offset: u32, memory: &str| {
        let body = format!(
            "%image = load @canvas
            image_write %image, %i, %i
            control_barrier Workgroup, Workgroup, AcquireRelease|{memory}
            %other = bitwise_xor %i, {offset}
            %seen: vec4<u32> = image_read %image, %other"
        );
        let launch = zeros(1, 2).image("canvas", Image::new(&[2], [0, 0]));
        faults(&run(2, &storage("u32, 1D, storage, R32ui"), &body, &launch))
    };
    assert_eq!(found(1, "ImageMemory"), []);
    assert_eq!(found(1, "UniformMemory"), [Fault::DataRace]);
    assert_eq!(found(2, "ImageMemory"), [Fault::OutOfBounds]);
}

#[test]
fn each_invocation_picks_its_image_and_its_sampler() {
    let items = "
        var @images: ptr<UniformConstant, array<image<u32, 1D, sampled>>> [DescriptorSet(0), Binding(1)]
        var @samplers: ptr<UniformConstant, array<sampler, 2>> [DescriptorSet(0), Binding(2)]";
    let body = "
        %high = udiv %i, 2
        %low = umod %i, 2
        %p = access_chain @images, %high
        %q = access_chain @samplers, %low
        %image = load %p
        %sampler = load %q
        %both = sampled_image %image, %sampler
        %texel: vec4<u32> = image_sample_lod %both, 1.25, Lod(0.0)
        %red = extract %texel, 0
        store %own, %red";
    let launch = (0..2).fold(zeros(1, 6), |launch, at| {
        let sampler = Sampler::linear().wrap([Wrap::Clamp, Wrap::Repeat][at as usize]);
        let image = Image::new(&[2], (1..9).map(|number| 10 * at + number));
        launch.image(Key::from("images").element(at), image).sampler(Key::from(2).element(at), sampler)
    });
    let output = run(4, items, body, &launch);
    assert_eq!((output.read::<u32>("data").unwrap(), faults(&output)), (vec![5, 1, 15, 11, 0, 0], vec![]));
    assert_eq!(faults(&run(6, items, body, &launch)), [Fault::OutOfBounds]);
}

#[test]
fn a_launch_must_suit_the_images() {
    let kernel = kernel(1, PICTURE, "%both = load @picture");
    let refusal =
        |launch: Launch| Device::interpreter().run(&kernel, &launch).unwrap_err().message().to_owned();
    let with = |image| zeros(1, 1).image("picture", image);
    assert_eq!(refusal(zeros(1, 1)), "no image is given for `picture` (binding 1)");
    assert_eq!(refusal(with(picture())), "no sampler is given for `picture` (binding 1)");
    for (launch, expected) in [
        (
            with(picture().levels(2)),
            "image `picture`: it takes 4 numbers for each of 10 texels, not 44 in all",
        ),
        (with(picture().levels(4)), "image `picture`: it can have 1 to 3 levels, not 4"),
        (with(Image::new(&[1], [0; 4])), "image `picture`: its size takes 2 numbers, not 1"),
        (with(Image::new(&[1, 0], [0; 0])), "image `picture`: it has no texels"),
        (zeros(1, 1).zeros("picture", 4), "buffer `picture`: `picture` (binding 1) takes an image"),
        (Launch::new([1; 3]).image("data", picture()), "image `data`: `data` (binding 0) takes a buffer"),
        (with(picture()).sampler("data", Sampler::linear()), "the kernel has no sampler `data`"),
    ] {
        assert_eq!(refusal(launch), expected);
    }
    let Some(device) = vulkan() else { return };
    let error = device.run(&kernel, &with(picture()).sampler("picture", Sampler::linear())).unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.message().contains("`picture`"), "{error}");
}
