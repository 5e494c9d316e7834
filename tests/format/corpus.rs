//! Public model files, each held to its expected reading.

use beliefq::format;

use crate::common::{shared, table};
use crate::round_trip::assert_survives;
use crate::{assert_close, reward_sum};

#[test]
#[ignore = "reads the corpus"]
fn every_file_reads_as_expected() {
    for row in table(&shared("corpus/files.tsv")) {
        let file = &row["file"];

        let read = format::read(shared(&format!("corpus/{file}")));
        if row["expect"] == "refused" {
            let message = read.unwrap_err().to_string();

            let line =
                row["note"].split_once(':').map(|(line, _)| line).filter(|l| l.starts_with("line"));
            assert!(
                message.contains(&line.map_or(", line ".into(), |line| format!(", {line}:"))),
                "{message}"
            );
            continue;
        }
        let model = read.unwrap_or_else(|error| panic!("{error}"));
        let summary = model.summary();
        let sizes = [summary.states, summary.actions, summary.observations].map(|n| n.to_string());
        assert_eq!(
            sizes,
            ["states", "actions", "observations"].map(|key| row[key].clone()),
            "{file}"
        );
        assert_eq!(model.discount(), row["discount"].parse().ok(), "{file}");
        assert_close(reward_sum(&model), row["reward_sum"].parse().unwrap(), file);
    }
}

#[test]
#[ignore = "reads the corpus"]
fn every_file_survives_every_format() {
    let rows = table(&shared("corpus/files.tsv"));
    // The largest takes as long as all the others, and has the form of rocksample-7-8.
    for row in rows.iter().filter(|row| row["states"].parse().is_ok_and(|n: usize| n < 100_000)) {
        assert_survives(&format::read(shared(&format!("corpus/{}", row["file"]))).unwrap());
    }
}

#[test]
#[ignore = "reads the corpus"]
fn built_in_models_agree_with_the_published_files() {
    for (name, file, tolerance) in [
        ("tiger", "tiger.95.pomdp", 0.0),
        ("cheese", "cheese.95.pomdp", 0.0),
        ("rocksample:7,8", "rocksample-7-8.pomdpx", 1.1e-6),
    ] {
        let ours = beliefq::builtin::load(name).unwrap();
        let theirs = format::read(shared(&format!("corpus/classic/{file}"))).unwrap();
        crate::round_trip::assert_alike(&ours, &theirs, tolerance);
    }
}
