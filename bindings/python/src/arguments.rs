//! From Python's values to inputs and options.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::{PyBytes, PyMapping, PyMemoryView, PyString};
use spirl::{Error, ErrorKind};
use spirl_tasks::{Failure, Settings, Source};

use crate::Keywords;

/// An input that can be read without the GIL.
pub enum Data {
    Bytes(PyBackedBytes),
    Text(PyBackedStr),
    File(String, PyBackedBytes),
}

impl FromPyObject<'_, '_> for Data {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if value.is_instance_of::<PyBytes>() {
            Ok(Self::Bytes(value.extract()?))
        } else if value.is_instance_of::<PyString>() {
            Ok(Self::Text(value.extract()?))
        } else if let Ok(view) = PyMemoryView::from(&value) {
            Ok(Self::Bytes(view.call_method0("tobytes")?.extract()?))
        } else if value.hasattr("__fspath__")? {
            let path = value.py().import("pathlib")?.call_method1("Path", (value,))?;
            Ok(Self::File(path.to_string(), path.call_method0("read_bytes")?.extract()?))
        } else {
            Err(PyTypeError::new_err(format!(
                "an input is bytes, text or a Path, not {}",
                value.get_type().name()?
            )))
        }
    }
}

impl Data {
    /// `name` is for an input that is not a file.
    pub fn source(&self, name: &str) -> Result<Source, Failure> {
        match self {
            Self::Bytes(bytes) => Source::new(name.into(), bytes),
            Self::Text(text) if is_file_name(text) => {
                let error = Error::new(
                    ErrorKind::Misuse,
                    "a str is the text of a module, and this one is a file's name",
                );
                Err(error.with_help(format!("pass pathlib.Path({:?})", &text[..])).into())
            }
            Self::Text(text) => Source::new(name.into(), text.as_bytes()),
            Self::File(path, bytes) => Source::new(path.clone(), bytes),
        }
    }
}

fn is_file_name(text: &str) -> bool {
    [".spv", ".spvasm", ".spirl"].iter().any(|ending| text.ends_with(ending)) && !text.contains(['\n', ';'])
}

pub fn list_of_inputs(value: &Bound<PyAny>) -> PyResult<Vec<Data>> {
    match value.extract::<Data>() {
        Ok(_) => Err(PyTypeError::new_err("`link` takes a list of inputs, and this is one input")),
        Err(_) => value.try_iter()?.map(|input| input?.extract()).collect(),
    }
}

pub fn settings(keywords: Option<&Keywords>) -> PyResult<Settings> {
    let mut settings = Settings::default();
    for (name, value) in keywords.into_iter().flatten() {
        let items = if value.is_none() { None } else { Some(items(&value)?) };
        settings.set(name.cast::<PyString>()?.to_str()?, items);
    }
    Ok(settings)
}

/// An option's values: one, those of a collection, or a mapping's pairs as `KEY=VALUE`.
fn items(value: &Bound<PyAny>) -> PyResult<Vec<String>> {
    if value.is_instance_of::<PyBytes>() {
        Err(PyTypeError::new_err("an option takes a str, and not bytes"))
    } else if value.is_instance_of::<PyString>() || !value.hasattr("__iter__")? {
        Ok(vec![spelling(value)?])
    } else if value.cast::<PyMapping>().is_ok() {
        Ok(pairs(value)?.iter().map(|(key, value)| format!("{key}={value}")).collect())
    } else {
        value.try_iter()?.map(|item| spelling(&item?)).collect()
    }
}

pub fn pairs(mapping: &Bound<PyAny>) -> PyResult<Vec<(String, String)>> {
    let pair = |item: Bound<PyAny>| Ok((spelling(&item.get_item(0)?)?, spelling(&item.get_item(1)?)?));
    mapping.cast::<PyMapping>()?.items()?.iter().map(pair).collect()
}

/// A value as the command line has it.
fn spelling(value: &Bound<PyAny>) -> PyResult<String> {
    match (value.cast::<PyString>(), value.extract::<bool>()) {
        // A member of an enum of strings prints as its name.
        (Ok(text), _) => Ok(text.to_str()?.into()),
        (_, Ok(truth)) => Ok(truth.to_string()),
        _ => Ok(value.str()?.to_str()?.into()),
    }
}
