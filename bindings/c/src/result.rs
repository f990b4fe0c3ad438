//! What a call gives back.

use std::ffi::{CStr, CString, c_char};

use spirl_tasks::Failure;

/// How a call ended. The first three are the exit statuses of the command.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SpirlStatus {
    /// It worked. There may be warnings.
    Ok = 0,
    /// The input is at fault.
    Refused = 1,
    /// An argument or an option is at fault.
    Misuse = 2,
    /// spirl is at fault. Please report it, with the input.
    Bug = 3,
}

/// The status, the output and the messages of a call. What it lends lives until it is freed.
pub struct SpirlResult {
    status: SpirlStatus,
    output: Output,
    /// As text and as JSON, if there are any.
    messages: Option<[CString; 2]>,
}

pub enum Output {
    Words(Vec<u32>),
    Text(CString),
    /// No data: only these errors and warnings.
    Findings(Vec<Failure>),
}

impl Output {
    pub fn text(text: String) -> Self {
        Self::Text(c_string(text))
    }
}

fn c_string(text: String) -> CString {
    CString::new(text).expect("SPIR-V's strings hold no zero, and messages and JSON spell it out")
}

impl SpirlResult {
    /// Runs a call. A panic becomes a status, since unwinding into C would abort the host.
    pub fn of(call: impl FnOnce() -> Result<Output, Failure>) -> *mut Self {
        let failed = |failure| Self::new(Output::Findings(vec![failure]));
        let result = Failure::catching(|| Ok(call().map_or_else(failed, Self::new))).unwrap_or_else(failed);
        Box::into_raw(Box::new(result))
    }

    fn new(output: Output) -> Self {
        let findings = if let Output::Findings(findings) = &output { &findings[..] } else { &[] };
        let status = match findings.iter().find(|finding| !finding.is_warning()) {
            None => SpirlStatus::Ok,
            Some(failure) if failure.is_usage() => SpirlStatus::Misuse,
            Some(failure) if failure.is_bug() => SpirlStatus::Bug,
            Some(_) => SpirlStatus::Refused,
        };
        let messages = (!findings.is_empty()).then(|| {
            let json: serde_json::Value = findings.iter().map(Failure::json).collect();
            [findings.iter().map(|finding| finding.plain() + "\n").collect(), json.to_string()].map(c_string)
        });
        Self { status, output, messages }
    }
}

unsafe fn output<'a>(result: *const SpirlResult) -> Option<&'a Output> {
    unsafe { result.as_ref() }.map(|result| &result.output)
}

unsafe fn messages<'a>(result: *const SpirlResult) -> [&'a CStr; 2] {
    let messages = unsafe { result.as_ref() }.and_then(|result| result.messages.as_ref());
    messages.map_or([c"", c"[]"], |[text, json]| [text, json])
}

/// How the call ended. A null result gives SPIRL_STATUS_MISUSE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_result_status(result: *const SpirlResult) -> SpirlStatus {
    unsafe { result.as_ref() }.map_or(SpirlStatus::Misuse, |result| result.status)
}

/// The SPIR-V that the call made, in this machine's byte order, or null if it made none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_result_words(result: *const SpirlResult) -> *const u32 {
    if let Some(Output::Words(words)) = unsafe { output(result) } { words.as_ptr() } else { std::ptr::null() }
}

/// The text that the call made, in UTF-8 and ended by a zero. It is empty if the call made none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_result_text(result: *const SpirlResult) -> *const c_char {
    if let Some(Output::Text(text)) = unsafe { output(result) } { text.as_ptr() } else { c"".as_ptr() }
}

/// The size in bytes of the words, or of the text without its zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_result_size(result: *const SpirlResult) -> usize {
    match unsafe { output(result) } {
        Some(Output::Words(words)) => size_of_val(&words[..]),
        Some(Output::Text(text)) => text.count_bytes(),
        _ => 0,
    }
}

/// The errors and warnings, as the command shows them. It is empty if there are none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_result_messages(result: *const SpirlResult) -> *const c_char {
    let [text, _] = unsafe { messages(result) };
    text.as_ptr()
}

/// The same, as a JSON array of the objects that `--message-format json` writes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_result_messages_json(result: *const SpirlResult) -> *const c_char {
    let [_, json] = unsafe { messages(result) };
    json.as_ptr()
}

/// Frees a result. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirl_result_free(result: *mut SpirlResult) {
    if !result.is_null() {
        drop(unsafe { Box::from_raw(result) });
    }
}

#[test]
fn a_panic_becomes_a_status_with_its_message() {
    let result = SpirlResult::of(|| panic!("out of {}", "luck"));
    unsafe {
        assert_eq!(spirl_result_status(result), SpirlStatus::Bug);
        assert_eq!(CStr::from_ptr(spirl_result_messages(result)), c"error: a bug in spirl: out of luck\n");
        spirl_result_free(result);
    }
}
