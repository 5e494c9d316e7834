#![no_main]

use beliefq::format::Format;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| beliefq_fuzz::exercise(bytes, Format::Yaml));
