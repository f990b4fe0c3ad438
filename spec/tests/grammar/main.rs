//! Tests of the grammar's tables and of what reads them.

#[cfg(feature = "grammar-json")]
mod json;
mod numbers;
mod tables;
mod walk;

/// The packaged grammar gives these a result, which they don't have; `additions.json` corrects it.
const CORRECTED: [&str; 3] =
    ["OpReadPipeBlockingALTERA", "OpWritePipeBlockingALTERA", "OpCompositeConstructContinuedINTEL"];
