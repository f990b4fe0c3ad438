//! Texts as users may have stored them, a folder for each version of the format.
//!
//! A file here is never changed or removed: every later release must open it, whole. Its snapshot is what it
//! prints as, which a new version of the format may change.

use spirl_text::{FORMAT_VERSION, parse, print};
use std::fs;
use std::path::Path;

#[test]
fn texts_of_every_version_open_whole() {
    for version in 1..=FORMAT_VERSION {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(version.to_string());
        let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
        let texts: Vec<_> = files.filter(|path| path.extension().is_some_and(|it| it == "spirl")).collect();
        assert!(texts.len() >= 4, "{} has lost files", folder.display());
        for path in texts {
            let stored = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
            let printed =
                print(&parse(&stored).unwrap_or_else(|error| panic!("{}: {error}", path.display())));
            // A text that prints as it stands needs no snapshot.
            if printed != stored {
                let mut settings = insta::Settings::new();
                settings.set_snapshot_path(&folder);
                settings.set_prepend_module_to_snapshot(false);
                settings.set_omit_expression(true);
                settings
                    .bind(|| insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), printed));
            }
        }
    }
}
