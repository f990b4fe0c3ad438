//! Holds `include/spirl.h` to the source. `SPIRL_BLESS=1` writes it.

use std::path::Path;

#[test]
fn header_is_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let builder = cbindgen::Builder::new().with_config(cbindgen::Config::from_root_or_default(root));
    let mut generated = Vec::new();
    builder.with_src(root.join("src/lib.rs")).generate().unwrap().write(&mut generated);
    let (path, generated) = (root.join("include/spirl.h"), String::from_utf8(generated).unwrap());
    if std::env::var_os("SPIRL_BLESS").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    let stored = std::fs::read_to_string(path).unwrap();
    assert!(stored.lines().eq(generated.lines()), "run `SPIRL_BLESS=1 cargo test -p spirl-c`");
}
