//! What the benchmarks work on: a set of SPIR-V modules, and the examples' kernels.

#![expect(clippy::duplicate_mod, reason = "each example brings the examples' `support`")]

mod generated;
#[path = "../../examples/matmul.rs"]
#[expect(dead_code, reason = "only the kernel is wanted, not the program around it")]
pub mod matmul;
#[path = "../../examples/network.rs"]
#[expect(dead_code, reason = "only the kernel is wanted, not the program around it")]
pub mod network;
#[path = "../../examples/saxpy.rs"]
#[expect(dead_code, reason = "only the kernel is wanted, not the program around it")]
pub mod saxpy;

use spirl::{Input, Level, Options};
use std::path::Path;
use std::{env, fs, io, process};

/// The variable that names a folder of `.spv` files, to stand in place of the generated kernels.
pub const FOLDER: &str = "SPIRL_BENCH_DIR";

/// Modules that no optimiser has seen, and that spirl compiles.
pub struct Workload {
    /// What a table calls them.
    pub name: String,
    pub binaries: Vec<Vec<u32>>,
}

impl Workload {
    /// The modules of the folder that [`FOLDER`] names, or else generated ones. Exits if that has none.
    pub fn from_env() -> Self {
        let Some(folder) = env::var_os(FOLDER).filter(|folder| !folder.is_empty()) else {
            return Self { name: "generated".into(), binaries: generated::kernels() };
        };
        // Cargo runs a benchmark in its package's folder, which is not where its user stands.
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("").join(folder);
        Self::in_folder(&folder).unwrap_or_else(|error| {
            eprintln!("error: can't use {FOLDER}={}: {error}", folder.display());
            process::exit(1)
        })
    }

    fn in_folder(folder: &Path) -> io::Result<Self> {
        let mut paths =
            fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "spv"));
        paths.sort();
        let mut binaries = Vec::new();
        for path in paths {
            match compilable(&fs::read(&path)?) {
                Ok(words) => binaries.push(words),
                Err(why) => eprintln!("warning: {} is left out: {why}", path.display()),
            }
        }
        if binaries.is_empty() {
            return Err(io::Error::other("it has no .spv file that spirl compiles"));
        }
        let name = fs::canonicalize(folder)?.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, binaries })
    }

    /// The size of all its modules.
    pub fn bytes(&self) -> u64 {
        self.binaries.iter().map(|words| size_of_val(&words[..]) as u64).sum()
    }
}

/// From words to words, as `spirl compile` does it.
pub fn compile(words: &[u32], options: &Options) -> Result<Vec<u32>, spirl::Error> {
    spirl::compile(&mut spirl::read(words)?, options)
}

fn compilable(bytes: &[u8]) -> Result<Vec<u32>, Box<dyn std::error::Error>> {
    let Input::Binary(words) = Input::from_bytes(bytes)? else { return Err("it is not a binary".into()) };
    for level in [Level::None, Level::Speed, Level::Size] {
        compile(&words, &Options::new().level(level))?;
    }
    Ok(words)
}
