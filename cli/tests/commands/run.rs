//! `spirl run`

use crate::*;

const SAXPY: &str = "spirl 1
struct $In [Block] { values: array<f32, stride 4> offset 0 [NonWritable] }
struct $Out [Block] { results: array<f32, stride 4> offset 0 }
struct $Push [Block] { a: f32 offset 0 }
var @x: ptr<StorageBuffer, $In> [DescriptorSet(0), Binding(0)]
var @y: ptr<StorageBuffer, $Out> [DescriptorSet(1), Binding(0)]
var @push: ptr<PushConstant, $Push>
var @id: ptr<Input, vec3<u32>> [BuiltIn(GlobalInvocationId)]
spec @bias: f32 [SpecId(0)] = 0.0
entry GLCompute @main
func @main() mode LocalSize(2, 1, 1) {
  %ids = load @id
  %i = extract %ids, 0
  %pa = access_chain @push, 0
  %px = access_chain @x, 0, %i
  %py = access_chain @y, 0, %i
  %a = load %pa
  %x = load %px
  %y = load %py
  %scaled = fmul %a, %x
  %sum = fadd %scaled, %y
  %biased = fadd %sum, @bias
  store %py, %biased
  return
}";

/// The exit code, standard output and standard error.
fn run(folder: &Path, line: &str) -> (i32, String, String) {
    let arguments: Vec<_> = ["run", "-"].into_iter().chain(line.split(' ')).collect();
    let output = spirl(folder, &arguments, SAXPY.as_bytes());
    (output.status.code().unwrap(), text(&output.stdout).into(), text(&output.stderr).into())
}

/// A `.npy` file of version 1.
fn npy(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\x00", &(header.len() as u16 + 1).to_le_bytes()[..], header.as_bytes(), b"\n", data]
        .concat()
}

#[test]
fn literals_go_in_and_writable_buffers_are_printed() {
    let folder = folder("run literals");
    for device in ["", " -d interpreter", " -O --strip-debug"] {
        let (code, out, errors) =
            run(&folder, &format!("-g 2 -b x=1,2,3,0x10 -b 1.0=zeros:4 -p a=-2 -s bias=0.5{device}"));
        assert_eq!((code, &*out), (0, "1.0 = -1.5, -3.5, -5.5, -31.5\n"), "{errors}");
        assert!(errors.starts_with("running on "), "{errors}");
    }
}

#[test]
fn without_a_driver_the_interpreter_runs_and_vulkan_says_what_is_missing() {
    let folder = folder("run without a driver");
    fs::write(folder.join("saxpy.spirl"), SAXPY).unwrap();
    let errors = |more: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spirl"));
        command.current_dir(&folder).env("VK_DRIVER_FILES", "none.json").env("VK_ICD_FILENAMES", "none.json");
        command.args(["run", "saxpy.spirl", "-b", "x=1,2", "-b", "y=1,2", "-p", "a=1"]).args(more);
        String::from_utf8(command.output().unwrap().stderr).unwrap()
    };
    assert_eq!(errors(&[]), "running on the interpreter\n");
    assert!(errors(&["--device", "vulkan"]).contains("no Vulkan driver was found"));
}

#[test]
fn files_are_converted_and_keep_their_shape() {
    let folder = folder("run files");
    let doubles: Vec<_> = [10f64, 20.0, 30.0, 40.0].into_iter().flat_map(f64::to_be_bytes).collect();
    fs::write(
        folder.join("y.npy"),
        npy("{'descr': '>f8', 'fortran_order': False, 'shape': (2, 2)}", &doubles),
    )
    .unwrap();
    fs::write(folder.join("x.bin"), [1f32; 4].map(f32::to_le_bytes).concat()).unwrap();
    let (code, out, errors) =
        run(&folder, "-g 2 -b x=@x.bin -b y=@y.npy -p a=1 --save y=out.npy --save y=out.bin");
    assert_eq!((code, &*out), (0, ""), "{errors}");
    let (expected, saved) =
        ([11f32, 21.0, 31.0, 41.0].map(f32::to_le_bytes).concat(), fs::read(folder.join("out.npy")).unwrap());
    assert_eq!(fs::read(folder.join("out.bin")).unwrap(), expected);
    let header = String::from_utf8_lossy(saved.strip_suffix(&expected[..]).unwrap());
    assert!(header.contains("'<f4'") && header.contains("(2, 2"), "{header}");
    assert_eq!(run(&folder, "-b x=@out.npy -b y=zeros:2 -p a=1 --print x").1, "x = 11.0, 21.0, 31.0, 41.0\n");
}

#[test]
fn bad_arguments_and_files_are_refused() {
    let folder = folder("run refusals");
    let files = [
        (
            npy("{'descr': '<f4', 'fortran_order': False, 'shape': (4000000000,)}", &[0; 8]),
            "don't fit the shape",
        ),
        ([b"PK\x03\x04", &[0; 22][..], &[5, 0, 0, 0], b"x.npy"].concat(), "an archive of arrays"),
        (
            npy("{'descr': '<c8', 'fortran_order': False, 'shape': (1,)}", &[0; 8]),
            "not an integer or a float",
        ),
        (npy(&"(".repeat(60_000), &[]), "records"),
        (b"1, 2".to_vec(), "can't read this .npy file"),
    ];
    for (file, complaint) in files {
        fs::write(folder.join("x.npy"), file).unwrap();
        let (code, _, errors) = run(&folder, "-b x=@x.npy -b y=1,2 -p a=1");
        assert!(code == 1 && errors.contains(complaint), "{errors}");
    }
    let lines = [
        ("-b x=1,2 -p a=1", 1, "no buffer is given for `y` (set 1, binding 0)"),
        ("-b x=1,two", 2, "`two` is not a number"),
        ("-b x=1,1e50 -b y=1,2 -p a=1", 1, "1e50 is not a value of the type f32"),
        ("-b x=1,2 -b y=1,2 -p a=1e999", 2, "`1e999` is not a number"),
        ("-b x=1,2 -b y=1,2 -p a=inf --print z", 1, "has no buffer `z`\n = note: its buffers"),
        ("-g 1,1,1,1", 2, "only three axes"),
        ("-b x=1,2 -b y=1,2 -p a=1 --save y=y.npz", 1, "an archive of arrays"),
        ("-d interpreter --without shaderInt8", 1, "only from Vulkan"),
        ("--repeat 0", 2, "zero"),
        ("-d vulkan --sanitize", 2, "need the interpreter"),
    ];
    for (line, expected, complaint) in lines {
        let (code, _, errors) = run(&folder, line);
        assert!(code == expected && errors.contains(complaint), "{errors}");
    }
}

#[test]
fn the_sanitiser_shows_the_line_at_fault_and_saves_nothing() {
    let folder = folder("run sanitiser");
    let (code, _, errors) = run(&folder, "--sanitize -b x=1 -b y=1,2 -p a=1 --save y=out.bin");
    assert!(code == 1 && errors.contains("out of bounds") && errors.contains("%x = load %px"), "{errors}");
    assert!(!folder.join("out.bin").exists());
}

#[test]
fn a_comparison_gives_a_verdict() {
    let folder = folder("run comparison");
    let (code, out, errors) = run(&folder, "--compare -b x=1,2 -b y=1,2 -p a=3");
    assert!(code == 0 && out.ends_with("all agree\n"), "{out}{errors}");
    assert!(out.contains("optimised, on the interpreter: the same"), "{out}");
    let (code, out, _) = run(&folder, "--compare -d interpreter -b x=1 -b y=1,2 -p a=3");
    assert!(code == 1 && out.contains("the kernel is at fault"), "{out}");
}

#[test]
fn a_transposed_array_is_read_in_its_own_order_and_keeps_every_bit() {
    let folder = folder("run transposed");
    // Element (i, j, k) is a signalling NaN that spells its indices.
    let bits = |i: u32, j: u32, k: u32| (0x7f80_1000 + (i << 8) + (j << 4) + k).to_le_bytes();
    let saved: Vec<_> = (0..24).flat_map(|at| bits(at % 2, at / 2 % 3, at / 6)).collect();
    let expected: Vec<_> = (0..24).flat_map(|at| bits(at / 12, at / 4 % 3, at % 4)).collect();
    let header = "{'descr': '<f4', 'fortran_order': True, 'shape': (2, 3, 1, 4)}";
    fs::write(folder.join("x.npy"), npy(header, &saved)).unwrap();
    let (code, _, errors) = run(&folder, "-b x=@x.npy -b y=zeros:2 -p a=1 --save x=out.npy");
    assert_eq!(code, 0, "{errors}");
    assert!(fs::read(folder.join("out.npy")).unwrap().ends_with(&expected));
}

#[test]
fn no_file_is_saved_unless_all_are() {
    let folder = folder_with("run saves", &[("old.bin", "old"), ("folder/file", "")]);
    // The last two fail only when they are renamed, after the others.
    for second in ["absent/new.bin", "folder", "absent/", &"long".repeat(100)] {
        let saves = format!("--save y=old.bin --save y=new.bin --save x={second}");
        let (code, _, errors) = run(&folder, &format!("-b x=1,2 -b y=1,2 -p a=1 {saves}"));
        assert!(code == 1 && errors.contains(&format!("can't write {second}")), "{errors}");
        assert_eq!(fs::read(folder.join("old.bin")).unwrap(), b"old");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    }
    assert_eq!(run(&folder, "-b x=1,2 -b y=1,2 -p a=1 --save y=old.bin --save x=new.bin").0, 0);
    assert_eq!(fs::read(folder.join("old.bin")).unwrap(), [2f32, 4.0].map(f32::to_le_bytes).concat());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
}

#[test]
fn repeats_are_timed_and_leave_the_result_of_one_run() {
    let (code, out, errors) = run(&folder("run repeats"), "-b x=1,2 -b y=1,2 -p a=1 --repeat 5");
    let time = out
        .strip_prefix("y = 2.0, 4.0\ndevice time = ")
        .and_then(|it| it.strip_suffix(" µs, the median of 5\n"));
    assert!(code == 0 && time.unwrap().parse::<f64>().unwrap() > 0.0, "{out}{errors}");
}

#[cfg(target_os = "linux")]
#[test]
fn memory_that_cannot_be_had_is_an_error() {
    let sparse = SAXPY.replace("results: array<f32, stride 4>", "results: array<f32, stride 1000000000>");
    let folder = folder_with("run memory", &[("k.spirl", SAXPY), ("sparse.spirl", &sparse)]);
    for line in ["k.spirl -b y=zeros:500000000", "sparse.spirl -b y=1,2,3,4"] {
        let done =
            shell(&folder, &format!("ulimit -v 1500000; spirl run {line} -b x=1,2 -p a=1 -d interpreter"));
        let errors = text(&done.stderr);
        assert!(
            done.status.code() == Some(1) && errors.contains("buffer `y`: the host can't spare"),
            "{errors}"
        );
    }
}

fn vector(descr: &str, length: usize, data: &[u8]) -> Vec<u8> {
    npy(&format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({length},)}}"), data)
}

#[test]
fn push_files_and_booleans_are_converted() {
    let folder = folder("run conversions");
    fs::write(folder.join("x.npy"), vector("|b1", 2, &[1, 0])).unwrap();
    let with = |file: &[u8]| {
        fs::write(folder.join("push"), file).unwrap();
        run(&folder, "-d interpreter -b x=@x.npy -b y=1,1 --push-file push")
    };
    let (double, long) = (2f64.to_le_bytes(), 2i64.to_le_bytes());
    for file in [vector("<f8", 1, &double), vector("<i8", 1, &long), 2f32.to_le_bytes().into()] {
        assert_eq!(with(&file).1, "y = 3.0, 1.0\n");
    }
    for (file, complaint) in
        [(vector("<f4", 2, &double), "2 numbers of push"), (double.into(), "8 bytes of push")]
    {
        let (code, _, errors) = with(&file);
        assert!(code == 1 && errors.contains(complaint), "{errors}");
    }
}

#[test]
fn a_save_replaces_no_input_but_that_of_its_own_buffer() {
    let files = [("x.bin", "xxxx"), ("y.bin", "\0\0\0\0"), ("push", "@@@@"), ("flags", "-dinterpreter")];
    let folder = folder_with("run over inputs", &files);
    let save =
        |saves: &str| run(&folder, &format!("@flags -b x=@x.bin -b y=@y.bin --push-file push {saves}"));
    for lost in ["x.bin", "./push", "flags"] {
        let (code, _, errors) = save(&format!("--save y=new --save y={lost}"));
        assert!(code == 1 && errors.contains("the output would replace this input"), "{errors}");
    }
    let (code, _, errors) = save("--save y=new --save x=./new");
    assert!(code == 2 && errors.contains("--save y=new and --save x=./new would write one file"), "{errors}");
    files.iter().for_each(|(name, old)| assert_eq!(fs::read_to_string(folder.join(name)).unwrap(), *old));
    assert!(!folder.join("new").exists());

    assert_eq!(save("--save 1.0=./y.bin").0, 0);
    let product = f32::from_le_bytes(*b"xxxx") * f32::from_le_bytes(*b"@@@@");
    assert_eq!(fs::read(folder.join("y.bin")).unwrap(), product.to_le_bytes());
}

#[cfg(unix)]
#[test]
fn a_buffer_saved_to_standard_output_has_it_alone() {
    let folder = folder_with("run to stdout", &[("k.spirl", SAXPY)]);
    let run = |more: &str| {
        shell(&folder, &format!("spirl run k.spirl -d interpreter -b x=1,2 -b y=1,2 -p a=1 {more}"))
    };
    for (flags, said) in
        [("- --repeat 2", "device time"), ("- --compare", "agree"), ("/dev/stdout --print x", "x = ")]
    {
        let done = run(&format!("--save y={flags}"));
        assert_eq!(done.stdout, [2f32, 4.0].map(f32::to_le_bytes).concat(), "{flags}");
        assert!(text(&done.stderr).contains(said), "{flags}");
    }
    assert_eq!(run("--save y=- --save x=out > out").status.code(), Some(2));
}
