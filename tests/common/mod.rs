//! What the test programs share.
#![allow(dead_code, reason = "each test program uses its own part of this module")]

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

/// The `beliefq` binary.
pub fn beliefq() -> Command {
    Command::new(env!("CARGO_BIN_EXE_beliefq"))
}

/// What a command that must succeed prints under `--json`. It runs in an empty folder.
pub fn json(arguments: &[&str]) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let run = beliefq().current_dir(&folder).args(arguments).arg("--json").assert().success();
    serde_json::from_slice(&run.get_output().stdout).unwrap()
}

/// The message of a command that must be refused as bad input. It runs in an empty folder.
pub fn refusal(arguments: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let run = beliefq().current_dir(&folder).args(arguments).assert().code(2);
    String::from_utf8(run.get_output().stderr.clone()).unwrap()
}

/// Settings that make a property test quick and repeatable.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A path in the folder of outside data: `$BELIEFQ_SHARED`, or `shared` beside the checkout.
/// Tests that call this are `#[ignore]`d.
pub fn shared(path: &str) -> String {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    let folder = std::env::var_os("BELIEFQ_SHARED").map_or_else(beside, PathBuf::from);
    folder.join(path).to_str().unwrap().to_owned()
}

/// The rows of a tab-separated table, each by column name.
pub fn table(path: &str) -> Vec<HashMap<String, String>> {
    let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').quoting(false).from_path(path);
    reader.as_mut().unwrap().deserialize().map(Result::unwrap).collect()
}
