//! Nothing that has finished is lost or run again, and nothing stale or damaged is served.

use std::fs;
use std::process::Stdio;

use crate::{COIN, Lab, SMALL};

#[test]
fn shards_threads_and_rivals_give_the_same_tables() {
    let lab = Lab::new(SMALL);
    assert_eq!(lab.run("--out one --threads 1"), [12, 0]);
    assert_eq!(lab.run("--out one"), [0, 12]);

    for shard in [3, 1] {
        assert_eq!(lab.run(&format!("--out shards --shard {shard}/3")), [4, 0]);
        assert!(!lab.path("shards/summary.csv").exists());
    }
    assert!(lab.ending(2, "plot shards").1.contains("lack 4 of their 12 runs"));
    lab.json("plot shards --partial --out partial");
    assert!(lab.rows("partial/summary.csv").iter().all(|row| row["seeds"] == "2"));
    assert_eq!(lab.run("--out shards --shard 2/3"), [4, 0]);
    assert_eq!(lab.tables("shards"), lab.tables("one"));

    let rival =
        || lab.process("run experiment.yaml --out rivals").stdout(Stdio::null()).spawn().unwrap();
    assert!([rival(), rival()].map(|mut child| child.wait().unwrap().success()) == [true; 2]);
    assert_eq!(lab.tables("rivals"), lab.tables("one"));
}

#[test]
fn a_killed_run_resumes() {
    let lab = Lab::new(SMALL.replace("steps: 1e4", "steps: 2e6"));
    let mut child = lab
        .process("run experiment.yaml --out killed --threads 1")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while lab.records("killed").len() < 2 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let kept = lab.records("killed").len() as u64;
    assert!(kept >= 2);
    assert_eq!(lab.run("--out killed"), [12 - kept, kept]);
    lab.run("--out whole");
    assert_eq!(lab.tables("killed"), lab.tables("whole"));
}

#[test]
fn damage_is_reported_and_redone() {
    let lab = Lab::new(SMALL);
    lab.run("--out out");
    let (tables, records) = (lab.tables("out"), lab.records("out"));
    let text = |n: usize| fs::read_to_string(&records[n]).unwrap();
    fs::write(&records[0], &text(0)[..100]).unwrap();
    fs::write(&records[1], text(1).replacen("\"errors\":[", "\"errors\":[1", 1)).unwrap();
    fs::write(&records[2], text(3)).unwrap();
    fs::write(records[11].with_file_name("setup.json"), "").unwrap();
    assert!(lab.ending(2, "plot out").1.contains("damaged"));
    let (report, remarks) = lab.ending(0, "run experiment.yaml --out out");
    assert!(remarks.contains("4 damaged results"), "{remarks}");
    assert_eq!(report["runs"]["done"], 3);
    assert_eq!(lab.tables("out"), tables);

    fs::write(records[0].with_file_name("policy.json"), "").unwrap();
    assert!(lab.ending(2, "plot out --figure value-function").1.contains("policy.json"));
    assert_eq!(lab.run("--out out"), [1, 11]);
}

#[test]
fn a_changed_experiment_runs_only_what_is_new_and_keeps_the_old() {
    let experiment = "{models: [coin.yaml], steps: 1e3, seeds: 2, figures: []}";
    let lab = Lab::new(experiment);
    assert_eq!(lab.run("--out out"), [2, 0]);
    let first = lab.read("out/summary.csv");

    lab.write("coin.yaml", COIN.replace("{heads: 1}", "{heads: 2}"));
    assert!(lab.ending(2, "run out").1.contains("coin.yaml has changed"));
    assert_eq!(lab.run("--out out"), [2, 0]);
    assert_ne!(lab.read("out/summary.csv"), first);
    let earlier = fs::read_dir(lab.path("out/earlier")).unwrap().next().unwrap().unwrap().path();
    assert_eq!(fs::read_to_string(earlier.join("summary.csv")).unwrap(), first);
    lab.json(&format!("plot out/earlier/{} --out again", earlier.file_name().unwrap().display()));
    assert_eq!(lab.read("again/summary.csv"), first);

    lab.write("coin.yaml", format!("# A comment changes nothing.\n{COIN}"));
    lab.write(
        "experiment.yaml",
        experiment.replace("seeds: 2", "seeds: 5, learners: {renamed: {}}"),
    );
    assert_eq!(lab.run("--out out"), [3, 2]);
}

#[test]
fn a_failed_run_stops_no_other_and_is_tried_again() {
    let failing = "  too wide: {features: rbf, rbf-width: 1e3}\nsweep:";
    let lab = Lab::new(SMALL.replace("sweep:", failing));
    for (done, reused) in [(12, 0), (0, 12)] {
        let report = lab.ending(2, "run experiment.yaml --out out").0;
        assert_eq!(
            report["runs"],
            serde_json::json!({"done": done, "reused": reused, "failed": 6})
        );
        assert!(
            report["failures"][0]
                .as_str()
                .unwrap()
                .starts_with("too wide, initial = 0 on growth: ")
        );
    }
    lab.json("plot out --partial");
    assert_eq!(lab.rows("out/summary.csv").len(), 4);
}

#[test]
fn a_dry_run_counts_and_writes_nothing() {
    let lab = Lab::new(SMALL);
    let preview = lab.json("run experiment.yaml --dry-run");
    assert_eq!((preview["missing"].as_u64(), preview["steps"].as_u64()), (Some(12), Some(120_000)));
    assert!(!lab.path("results").exists());
    lab.run("--shard 1/4");
    assert_eq!(lab.json("run experiment.yaml --dry-run")["missing"], 9);
}

#[test]
fn learn_never_replaces_other_results() {
    let lab = Lab::new("");
    let policy = |options: &str| {
        let report = lab.json(&format!("learn coin.yaml --seeds 2 --format pdf {options}"));
        report["files"][0].as_str().unwrap().to_owned()
    };
    assert_eq!(policy("--steps 1e3"), "results/coin/policy.json");
    let kept =
        ["policy.json", "curves.csv", "convergence.csv"].map(|name| format!("results/coin/{name}"));
    let before = kept.each_ref().map(|name| lab.read(name));
    let second = policy("--steps 2e3 --out results/coin");
    assert!(second.starts_with("results/coin/q-learning-"), "{second}");
    assert_eq!(policy("--steps 2e3"), second);
    assert_eq!(policy("--steps 1e3"), "results/coin/policy.json");
    assert_eq!(kept.map(|name| lab.read(&name)), before);
    lab.json(&format!("evaluate coin.yaml {second} --episodes 5"));
    lab.json(&format!("plot {} --style ieee", second.trim_end_matches("/policy.json")));
}

#[test]
fn results_have_the_names_that_the_model_has_now() {
    let lab = Lab::new("");
    for side in ["heads", "obverse"] {
        lab.write("coin.yaml", COIN.replace("heads", side));
        let report = lab.json("learn coin.yaml --steps 10 --seeds 1 --format pdf");
        assert_eq!(report["model"]["axes"][0], side);
    }
}
