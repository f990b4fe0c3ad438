//! The native half of Python's `spirl` package. Each call converts its arguments, then works without the GIL.

mod arguments;
mod run;

use std::ffi::OsString;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use serde_json::{Value as Json, json};
use spirl::{Assembler, Disassembler, Specialization};
use spirl_tasks::flags::{
    AssembleFlags, CompileFlags, DisassembleFlags, LinkFlags, PrepareFlags, Selection, ValidateFlags,
};
use spirl_tasks::{Failure, Settings, Source, describe};

use arguments::{Data, list_of_inputs, pairs, settings};

type Keywords<'py> = Bound<'py, PyDict>;

/// The list of `Message`s, or their exception if any is an error.
fn messages<'py>(py: Python<'py>, findings: &[Failure]) -> PyResult<Bound<'py, PyAny>> {
    let records: Json = findings.iter().map(Failure::json).collect();
    py.import("spirl._messages")?.call_method1("warnings_or_raise", (records.to_string(),))
}

/// Does work while other Python threads run.
fn detached<T: Send>(py: Python, work: impl FnOnce() -> Result<T, Failure> + Send) -> PyResult<T> {
    py.detach(|| Failure::catching(work))
        .map_err(|failure| messages(py, &[failure]).expect_err("a failure is an error"))
}

/// Does a task on one input, with the flags that the keywords stand for.
fn task<Flags: clap::Args + 'static, T: Send>(
    py: Python,
    data: Data,
    options: Option<&Keywords>,
    work: impl FnOnce(Source, &Flags) -> Result<T, Failure> + Send,
) -> PyResult<T> {
    let settings = settings(options)?;
    detached(py, || {
        let flags = Settings::parse(&settings)?;
        work(data.source("<input>")?, &flags)
    })
}

fn bytes<'py>(py: Python<'py>, words: &[u32]) -> PyResult<Bound<'py, PyBytes>> {
    PyBytes::new_with(py, size_of_val(words), |bytes| {
        bytes.chunks_exact_mut(4).zip(words).for_each(|(to, word)| to.copy_from_slice(&word.to_le_bytes()));
        Ok(())
    })
}

fn loads<'py>(py: Python<'py>, json: &Json) -> PyResult<Bound<'py, PyAny>> {
    py.import("json")?.call_method1("loads", (json.to_string(),))
}

/// Optimises a module, makes it legal for its target, and gives its SPIR-V.
///
/// `data` is a SPIR-V binary, SPIR-V assembly or IR text, or the `Path` of a file that holds one. The options are
/// the flags of `spirl compile`, such as `level="speed"` and `target_env="vulkan1.2"`.
#[pyfunction]
#[pyo3(signature = (data, **options))]
fn compile<'py>(py: Python<'py>, data: Data, options: Option<&Keywords>) -> PyResult<Bound<'py, PyBytes>> {
    bytes(py, &task(py, data, options, |source, flags: &CompileFlags| flags.compile(&source))?)
}

/// Raises `Error`, with every fault, unless SPIR-V or its assembly is valid. Gives the warnings.
///
/// The options are the flags of `spirl val`.
#[pyfunction]
#[pyo3(signature = (data, **options))]
fn validate<'py>(py: Python<'py>, data: Data, options: Option<&Keywords>) -> PyResult<Bound<'py, PyAny>> {
    messages(py, &task(py, data, options, |source, flags: &ValidateFlags| Ok(flags.validate(&source)))?)
}

/// Describes a module's entry points, bindings and layouts, as the JSON of `spirl reflect` does.
#[pyfunction]
#[pyo3(signature = (data, **options))]
fn reflect<'py>(py: Python<'py>, data: Data, options: Option<&Keywords>) -> PyResult<Bound<'py, PyAny>> {
    loads(py, &task(py, data, options, |source, flags| spirl_tasks::reflect(&source, flags))?)
}

/// Joins modules by their imports and exports. The options are the flags of `spirl link`.
#[pyfunction]
#[pyo3(signature = (inputs, **options))]
fn link<'py>(
    py: Python<'py>,
    #[pyo3(from_py_with = list_of_inputs)] inputs: Vec<Data>,
    options: Option<&Keywords>,
) -> PyResult<Bound<'py, PyBytes>> {
    let settings = settings(options)?;
    let sources = inputs.iter().enumerate().map(|(index, data)| data.source(&format!("<input {index}>")));
    bytes(py, &detached(py, || settings.parse::<LinkFlags>()?.link(sources))?)
}

/// Assembles SPIR-V text. The options are the flags of `spirl as`.
#[pyfunction]
#[pyo3(signature = (data, **options))]
fn assemble<'py>(py: Python<'py>, data: Data, options: Option<&Keywords>) -> PyResult<Bound<'py, PyBytes>> {
    bytes(
        py,
        &task(py, data, options, |source, flags: &AssembleFlags| flags.assemble(&source, Assembler::new()))?,
    )
}

/// Prints a SPIR-V binary as assembly. The options are the flags of `spirl dis`.
#[pyfunction]
#[pyo3(signature = (data, **options))]
fn disassemble(py: Python, data: Data, options: Option<&Keywords>) -> PyResult<String> {
    task(py, data, options, |source, flags: &DisassembleFlags| {
        flags.disassemble(&source, Disassembler::new())
    })
}

/// A module that has been optimised as far as it can be with its specialisation constants open.
///
/// It takes the options of `compile`, but for those that adjust a level. Threads can share it.
#[pyclass(frozen, module = "spirl")]
struct Variants(spirl_tasks::Variants);

#[pymethods]
impl Variants {
    #[new]
    #[pyo3(signature = (data, **options))]
    fn new(py: Python, data: Data, options: Option<&Keywords>) -> PyResult<Self> {
        task(py, data, options, spirl_tasks::Variants::new).map(Self)
    }

    /// The SPIR-V of the variant with these constants, by name or by id. The others stay open.
    fn compile<'py>(&self, py: Python<'py>, constants: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyBytes>> {
        let constants =
            pairs(constants)?.iter().fold(Specialization::new(), |all, (key, value)| all.set(key, value));
        bytes(py, &detached(py, || self.0.compile(&constants))?)
    }
}

/// Runs the `spirl` command, and gives its exit status.
#[pyfunction]
fn command(py: Python, command_line: Vec<OsString>) -> u8 {
    py.detach(|| spirl_cli::main(command_line))
}

/// The options of each call, by the name of their type in the stubs.
#[pyfunction]
fn options(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    let all = json!({
        "PrepareOptions": describe::<PrepareFlags>(),
        "CompileOptions": describe::<CompileFlags>(),
        "ValidateOptions": describe::<ValidateFlags>(),
        "ReflectOptions": describe::<Selection>(),
        "LinkOptions": describe::<LinkFlags>(),
        "AssembleOptions": describe::<AssembleFlags>(),
        "DisassembleOptions": describe::<DisassembleFlags>(),
        "RunOptions": describe::<run::Flags>(),
    });
    loads(py, &all)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        Variants, assemble, command, compile, disassemble, link, options, reflect, run::run, validate,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
