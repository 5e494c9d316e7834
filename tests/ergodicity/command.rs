//! `beliefq check`, as a script sees it.

use serde_json::json;

use crate::common::{self, beliefq, refusal};

#[test]
fn the_json_has_the_documented_keys() {
    let report = common::json(&["check", "tiger"]);
    assert_eq!(report["verdict"], "uniformly-ergodic");
    assert_eq!((&report["theorem2"], &report["distinguishable"]), (&json!(false), &json!([])));
    let hidden =
        json!({"states": 2, "reachable": 2, "closed_classes": 1, "recurrent": 2, "period": 1});
    assert_eq!(report["hidden_chain"], hidden);
    assert_eq!(report["witness"]["kind"], "reset");
    assert_eq!(
        report["witness"]["word"],
        json!([{"action": "open-left", "observation": "hear-left"}])
    );
    assert_eq!(report["doeblin"]["steps"], 1);
    assert_eq!(report["doeblin"]["mass"], 0.666666666666666);
    assert_eq!(report["doeblin"]["mixing_time"], 5);
}

#[test]
fn a_requirement_sets_the_exit_status() {
    for (model, statuses) in [
        ("machine-repair", [0, 0, 0]),
        ("tiger", [1, 0, 0]),
        ("weather", [1, 1, 0]),
        ("parity-ring", [1, 1, 1]),
        ("hidden-switch", [1, 1, 1]),
    ] {
        for (required, status) in ["theorem2", "uniform", "weak"].into_iter().zip(statuses) {
            let run = beliefq().args(["check", model, "--require", required]).assert().code(status);
            assert!(run.get_output().stdout.starts_with(format!("{model}: ").as_bytes()));
        }
    }
}

#[test]
fn spellings_of_a_policy_agree() {
    for policy in [
        "2,1,1",
        "2 1 1",
        "[0.5, 1/4, 25e-2]",
        "listen=2,*=1",
        " *=1 , 0 = 2 ,",
        "listen=2,open-left,open-right",
    ] {
        let report = common::json(&["check", "tiger", "--policy", policy]);
        assert_eq!(report["doeblin"]["exact_mass"], "1/2", "{policy}");
    }
}

#[test]
fn bad_settings_are_refused_with_their_cause() {
    for (option, value, cause) in [
        ("--policy", "1,1", "one weight for each action"),
        ("--policy", "0,0,0", "plays no action"),
        ("--policy", "-1,1,1", "negative"),
        ("--policy", "1,nan,1", "finite"),
        ("--policy", "lisetn=1", "listen"),
        ("--policy", "listen=1,0=2", "twice"),
        ("--policy", "listen=1,2", "has no action"),
        ("--policy", "", "empty"),
        ("--effort", "0", "from 1 to 100"),
        ("--runs", "1", "at least 2 runs"),
        ("--runs", "1e9", "the limit is"),
    ] {
        let message = refusal(&["check", "tiger", option, value]);
        assert!(message.contains(cause), "{option} {value}: {message}");
    }
}

#[test]
fn printed_bounds_are_rounded_the_safe_way() {
    // The mass is 2/300 = 0.006666…, and 0.006667 would claim too much.
    let report = common::json(&["check", "tiger", "--policy", "596,2,2"]);
    assert!(report["sentence"].as_str().unwrap().contains("δ = 1/150"));
    let report = common::json(&["check", "tiger", "--policy", "29998,1,1"]);
    assert!(report["sentence"].as_str().unwrap().contains("δ = 6.666e-5"));
}

#[test]
fn a_figure_replaces_none_with_other_settings_and_ignores_the_threads() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().to_str().unwrap();
    let draw = |seed, threads| {
        common::json(&[
            "check",
            "weather",
            "--out",
            out,
            "--runs",
            "50",
            "--seed",
            seed,
            "--threads",
            threads,
        ])
    };
    assert_eq!(draw("1", "1"), draw("1", "2"));
    let files = draw("2", "1")["files"].as_array().unwrap().len();
    assert_eq!((files, std::fs::read_dir(out).unwrap().count()), (6, 12));
}
