//! `time-rust ROUNDS FILE...`: what `time.c` does, from Rust.

use std::hint::black_box;
use std::time::Instant;

use spirl::{Level, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let rounds: u32 = arguments.next().ok_or("usage: time-rust ROUNDS FILE...")?.parse()?;
    let inputs = arguments.map(std::fs::read).collect::<Result<Vec<_>, _>>()?;
    let options = Options::new().level(Level::Speed);
    let compile = |input: &Vec<u8>| {
        spirl::compile(&mut spirl::load(input)?, &options).map(|words| _ = black_box(words))
    };
    inputs.iter().try_for_each(compile)?;
    let start = Instant::now();
    (0..rounds).flat_map(|_| &inputs).try_for_each(compile)?;
    println!("{:.9}", start.elapsed().as_secs_f64());
    Ok(())
}
