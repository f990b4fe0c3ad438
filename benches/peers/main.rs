//! spirl beside its peers, in one run. Prints the table of ratios and draws the README's chart.
//!
//!     cargo bench -p spirl-benches --bench peers [-- FILTER]
//!
//! Only a whole run of an optimised build replaces the chart in `docs/`. Any other draws it under `target/`.

mod ash;
mod chart;
mod contest;
mod device;
mod naga;
#[path = "../emission/programs.rs"]
mod programs;
mod rspirv;
mod spirv_opt;
mod threads;

use contest::Contests;
use spirl_benches::Workload;
use std::path::Path;
use std::{fs, io};

fn main() -> io::Result<()> {
    let workload = Workload::from_env();
    let mut contests = Contests::new();
    spirv_opt::compare(&mut contests, &workload);
    rspirv::compare_writing(&mut contests);
    rspirv::compare_reading(&mut contests, &workload);
    naga::compare(&mut contests, &workload);
    threads::compare(&mut contests, &workload);
    device::compare(&mut contests);
    ash::compare(&mut contests);

    let results = contests.finish();
    if results.rows.is_empty() {
        return Ok(());
    }
    println!("\n{results}");
    let folder = match results.is_whole && !cfg!(debug_assertions) {
        true => Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("docs"),
        false => env!("CARGO_TARGET_TMPDIR").into(),
    };
    let path = folder.join("speed.svg");
    fs::write(&path, chart::draw(results.rows.iter().filter(|row| row.contest.is_headline)))?;
    println!("drew {}", path.display());
    Ok(())
}
