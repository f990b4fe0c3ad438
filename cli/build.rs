//! Links the command at a fixed address on Linux.
//!
//! A build system starts one process for each shader. Relocating the grammar's tables would touch 150 pages, which
//! takes longer than compiling a small shader. Libraries, the heap and the stack still get random addresses.

fn main() {
    let is = |variable: &str, value: &str| std::env::var(variable).is_ok_and(|it| it == value);
    let is_static = std::env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|all| all.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
